#pragma once
#include "rowcast/mysql/connection.h"
#include "rowcast/schema/table.h"

// Ways to settle one of a column's unconfirmed labels. Each returns whether it is now confirmed.
namespace rowcast {

// From another account of the same column.
bool confirm_label(Column& column, std::size_t index, const Column& other);

// By a longer search of the table's rows than reading its definition can afford. May throw ConnectionLost.
bool find_label(Connection& connection, const TableName& table, Column& column, std::size_t index);

}  // namespace rowcast
