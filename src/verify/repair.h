#pragma once
#include <set>
#include <span>

#include "table_check.h"

namespace rowcast {

using RefusalHandler = std::function<void(const TableCheck&, std::string_view cause)>;

// Gives the copy the source's rows for the steady suspects of these tables, and commits. Tables with
// constraints change in one transaction, since a row of one may need a row of another. A table whose repair
// the target refuses stays as it is, and goes to `on_refusal`. `copied` has the target's names of all
// captured tables.
void repair_tables(sql::Copy& copy, const std::set<TableName>& copied, std::span<TableCheck* const> tables,
                   const RefusalHandler& on_refusal);

}  // namespace rowcast
