#pragma once
#include "../migrations/alteration.h"
#include "../rows/row_statements.h"

namespace rowcast::sql {

// Plans the DDL that lets a table which keeps old rows take those of `change.after`. It loses no value:
// dropped columns stay, types only widen, and the rows outlast a new key.
// `plain` is the alteration that any other table would get, and is corrected for this one.
DdlSteps plan_kept_alteration(const PlanningTools& tools, const TargetTable& target, const DdlChange& change,
                              Alteration& plain);

}  // namespace rowcast::sql
