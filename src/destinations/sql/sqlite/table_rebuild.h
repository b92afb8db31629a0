#pragma once
#include <map>

#include "rowcast/destinations/sql/constraints.h"

namespace rowcast::sql {

// Returns the statements that give a table its counter, defaults, NOT NULL, generated columns and
// `constraints`, which are clauses by name. There are none if it has them all. SQLite can add these only to a
// new table, which is made from the old one's own text and gets its rows, indexes and triggers.
std::vector<std::string> rebuild_with_rules(Dialect& dialect, const TableRules& rules,
                                            const std::map<std::string, std::string>& constraints);

}  // namespace rowcast::sql
