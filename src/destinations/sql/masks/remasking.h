#pragma once
#include <functional>

#include "../tables/tables.h"

namespace rowcast::sql {

// Returns the mask that a column of the target has yet to get, or null.
using MaskFinder = std::function<const ColumnMask*(const std::string& column)>;

// Adds the steps that replace those columns' values in all rows, old versions too. No other writer may be at
// work.
void plan_remasking(const CopyConfig& config, TargetSession& session, Tables& tables,
                    const TargetTable& target, const MaskFinder& mask_of, DdlSteps& steps);

}  // namespace rowcast::sql
