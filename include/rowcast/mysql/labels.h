#pragma once
#include "rowcast/mysql/connection.h"
#include "rowcast/mysql/streaming_connection.h"
#include "rowcast/schema/table.h"

// Ways to settle unconfirmed labels. Those for one label return whether it is now confirmed.
namespace rowcast {

// Takes the label from another definition of the same column.
bool confirm_label(Column& column, std::size_t index, const Column& other);

// Searches the table's rows for longer than reading its definition can afford. May throw ConnectionLost.
bool find_label(Connection& connection, const TableName& table, Column& column, std::size_t index);

// Finds every label that the table's rows hold, however long that takes. Call it before reading those rows.
void find_held_labels(StreamingConnection& connection, Table& table);

}  // namespace rowcast
