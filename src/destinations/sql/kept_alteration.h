#pragma once
#include "alteration.h"
#include "row_statements.h"

namespace rowcast::sql {

// Plans the DDL that lets a table which keeps old rows take those of `change.after`. It loses no value:
// dropped columns stay, types only widen, and the rows outlast a new key.
Alteration plan_kept_alteration(Dialect& dialect, const CopyConfig& config, const TargetTable& target,
                                const DdlChange& change, std::string_view sql);

// Plans a change between two forms of a table's stored shape, in which the target converts the values. The
// columns of `after` are those of `before` in their order, and then the new ones.
std::vector<DdlStep> plan_stored_change(Dialect& dialect, Table before, Table after);

}  // namespace rowcast::sql
