#pragma once
#include "rowcast/delivery/findings.h"
#include "rowcast/destinations/sql/url.h"

namespace rowcast::sql {

// Tests the login and the right to write, and commits nothing.
void check_target(const Url& url, Findings& findings);

}  // namespace rowcast::sql
