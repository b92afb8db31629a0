#pragma once
#include "rowcast/check/checks.h"

namespace rowcast::check {

void server_settings(Connection& session, const SourceNeeds& needs, Findings& findings);
void tables(Connection& session, const Filter& filter, const Transforms& transforms, Findings& findings);

}  // namespace rowcast::check
