#pragma once
#include "../migrations/table_editor.h"

namespace rowcast::sql {

// PostgreSQL changes no column's type while a view, a trigger, a policy or a generated column uses it. These
// steps take them away and put them back, with their owners, grants, options and comments.
struct Dependents {
  DdlSteps drop;
  DdlSteps restore;
};

// Throws Error if the account cannot put one of them back.
Dependents dependents_of(Dialect& dialect, const TableName& table, const std::vector<std::string>& columns);

}  // namespace rowcast::sql
