#pragma once
#include <fmt/core.h>

#include <random>
#include <string>

namespace rowcast {

// Gives 16 hex digits, for a name that no other run may use.
inline std::string random_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace rowcast
