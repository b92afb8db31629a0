#pragma once
#include "rowcast/mysql/connection.h"
#include "rowcast/mysql/link.h"
#include "rowcast/schema/table.h"

// Ways to settle unconfirmed labels. Those for one label return whether it is now confirmed.
namespace rowcast {

// From another account of the same column.
bool confirm_label(Column& column, std::size_t index, const Column& other);

// By a longer search of the table's rows than reading its definition can afford. May throw ConnectionLost.
bool find_label(Connection& connection, const TableName& table, Column& column, std::size_t index);

// All that the table's rows hold, however long the search takes. For whoever is about to read those rows.
void find_held_labels(Link& link, Table& table);

}  // namespace rowcast
