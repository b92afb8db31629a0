#include "json_clocks.h"

#include <algorithm>

namespace rowcast {

bool same_but_for(std::string_view a, std::string_view b, std::initializer_list<std::string_view> members) {
  for (;;) {
    const auto same = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
    if (same == a.size() || same == b.size()) return a.size() == b.size();
    const std::string_view before_value = a.substr(0, a.substr(0, same).rfind(':') + 1);
    if (std::ranges::none_of(members,
                             [&](std::string_view member) { return before_value.ends_with(member); }))
      return false;
    a.remove_prefix(std::min(a.find_first_of(",}", before_value.size()), a.size()));
    b.remove_prefix(std::min(b.find_first_of(",}", before_value.size()), b.size()));
  }
}

}  // namespace rowcast
