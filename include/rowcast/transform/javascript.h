#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "rowcast/transform/script.h"

namespace rowcast {

// Runs ECMAScript 5.1 with Maxwell's hooks. `file_name` is for messages. Throws Error with the line of a
// fault.
std::shared_ptr<Script> load_javascript(const std::string& file_name, std::string_view source);

}  // namespace rowcast
