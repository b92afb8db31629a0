#pragma once
#include <string>
#include <string_view>

#include "rowcast/formats/output_config.h"

namespace rowcast {

// Returns the start of a member, `"name":`, under the configured naming strategy.
std::string member_name(std::string_view name, const OutputConfig& config);

}  // namespace rowcast
