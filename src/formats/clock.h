#pragma once
#include <chrono>
#include <cstdint>

namespace rowcast {

inline std::int64_t clock_milliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

}  // namespace rowcast
