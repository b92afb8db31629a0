#pragma once
#include "rowcast/destinations/sql/constraints.h"

namespace rowcast::sql {

std::unique_ptr<ConstraintWriter> sqlite_constraint_writer(Dialect& dialect);

}  // namespace rowcast::sql
