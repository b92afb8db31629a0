#pragma once
#include <memory>
#include <string>
#include <string_view>

#include "rowcast/transform/script.h"

namespace rowcast {

struct ScriptConfig {
  std::string file_name;  // It is for messages.
  std::size_t memory_limit = std::size_t{64} << 20;
  bool zero_dates_are_null = false;
};

// Runs JavaScript with Maxwell's hooks. Throws Error with the line of a fault.
std::shared_ptr<Script> load_javascript(std::string_view source, const ScriptConfig& config);

}  // namespace rowcast
