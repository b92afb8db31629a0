#pragma once
#include <cstdint>
#include <string_view>

#include "rowcast/base/server_version.h"

namespace rowcast {

// Returns the full name of the collation with that id, or nothing if no supported server has it.
std::string_view collation_name(std::uint32_t id, const ServerVersion& server);

}  // namespace rowcast
