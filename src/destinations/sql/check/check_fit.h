#pragma once
#include "rowcast/delivery/findings.h"
#include "rowcast/destinations/sql/copy.h"
#include "rowcast/mysql/connection.h"

namespace rowcast::sql {

// Tests sql_types against the captured tables, and warns of the joins and indexes that the target cannot
// match.
void check_fit(const CopyConfig& config, const std::vector<Endpoint>& sources, Findings& findings);

}  // namespace rowcast::sql
