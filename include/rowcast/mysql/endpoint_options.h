#pragma once
#include <optional>
#include <vector>

#include "rowcast/mysql/connection.h"
#include "rowcast/options/options.h"

// The servers that the options name. Each function throws Error for options that do not fit together.
namespace rowcast {

// The servers to read from, in the order to try them. The list is never empty.
std::vector<Endpoint> source_endpoints(const Options& options);
// The servers that may hold the state, in the order to try them.
std::vector<Endpoint> state_endpoints(const Options& options);
std::optional<Endpoint> schema_endpoint(const Options& options);

}  // namespace rowcast
