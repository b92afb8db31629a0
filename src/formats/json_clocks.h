#pragma once
#include <chrono>
#include <initializer_list>
#include <string_view>

namespace rowcast {

inline std::int64_t clock_milliseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

// Whether two JSON texts differ only in the values after `members`, each of which is a name with its colon.
bool same_but_for(std::string_view a, std::string_view b, std::initializer_list<std::string_view> members);

}  // namespace rowcast
