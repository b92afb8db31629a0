#pragma once
#include "rowcast/options/options.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Reads the options that hold for every output. Those that only one format honours are added with it.
TransformConfig transform_config(const Options& options);

}  // namespace rowcast
