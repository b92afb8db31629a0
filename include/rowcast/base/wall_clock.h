#pragma once
#include <chrono>
#include <cstdint>

namespace rowcast {

inline std::int64_t unix_time_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace rowcast
