#pragma once
#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "rowcast/row/pattern.h"

namespace rowcast {

// A list of patterns, any one of which may match a name.
struct NamePatterns {
  std::vector<Pattern> any_of;

  [[nodiscard]] bool match(std::string_view name) const {
    return std::ranges::any_of(any_of, [&](const Pattern& pattern) { return pattern.matches(name); });
  }
};

// An include list or, without one, an exclude list.
struct NameLists {
  std::optional<NamePatterns> include;
  NamePatterns exclude;

  [[nodiscard]] bool empty() const { return !include && exclude.any_of.empty(); }
  [[nodiscard]] bool admit(std::string_view name) const {
    return include ? include->match(name) : !exclude.match(name);
  }
};

}  // namespace rowcast
