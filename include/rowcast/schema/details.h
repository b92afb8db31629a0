#pragma once
#include <string>
#include <string_view>

#include "rowcast/schema/table.h"

// See Details for what the details of a table are.
namespace rowcast {

// Spells a collation as definitions do: in lower case, and with utf8mb3 for utf8.
std::string standard_collation(std::string_view name);

// Whether a change of another table's rows, or of its own, can change rows of this one unlogged.
bool has_cascades(const Table& table);

// Gives `table` the details of another definition of it, as far as they fit its columns. They are then as
// sure as that definition's.
void take_details(Table& table, const Table& other);

// Makes its details unknown, for a table whose foreign keys are those of another time.
void forget_foreign_keys(Table& table);

// Leaves only what a stored definition held before it had details.
Table without_details(Table table);

}  // namespace rowcast
