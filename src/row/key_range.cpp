#include "rowcast/row/key_range.h"

#include <fmt/format.h>

namespace rowcast {

std::string range_condition(const std::vector<std::string>& names, const KeyRange& range) {
  const std::string after = after_condition(names, range.after);
  std::string until;
  std::string equal;
  for (std::size_t i = 0; i < range.until.size(); ++i) {
    const std::string_view comparison = i + 1 == range.until.size() ? "<=" : "<";
    until += fmt::format("{}({}{} {} {})", i > 0 ? " OR " : "", equal, names[i], comparison, range.until[i]);
    equal += fmt::format("{} = {} AND ", names[i], range.until[i]);
  }
  return until.empty() ? fmt::format("({})", after) : fmt::format("({}) AND ({})", after, until);
}

}  // namespace rowcast
