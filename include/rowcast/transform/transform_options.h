#pragma once
#include "rowcast/options/options.h"
#include "rowcast/transform/projection.h"
#include "rowcast/transform/script.h"

namespace rowcast {

// Reads the options that hold for every output. Those that only one format honours are added with it.
TransformConfig transform_config(const Options& options);

// Returns the option's script, or null. The process loads it once, so its state outlives a change of the
// filter.
std::shared_ptr<Script> configured_script(const Options& options);

}  // namespace rowcast
