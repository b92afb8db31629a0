#pragma once
#include "rowcast/delivery/findings.h"
#include "rowcast/options/options.h"

namespace rowcast::sql {

// Says what `rowcast cutover` cannot do for the target, and whether one has already closed the copy.
void check_cutover(const Options& options, Findings& findings);

}  // namespace rowcast::sql
