#pragma once
#include <cstdint>
#include <functional>
#include <string_view>

namespace rowcast {

// Adds to a hash of several parts, in which their order counts.
inline std::uint64_t mixed(std::uint64_t hash, std::string_view part) {
  return (hash ^ std::hash<std::string_view>()(part)) * 0x9E37'79B9'7F4A'7C15 + 1;
}
inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t part) {
  return mixed(hash, {reinterpret_cast<const char*>(&part), sizeof part});
}

}  // namespace rowcast
