#pragma once
#include "rowcast/row/key_literals.h"

namespace rowcast {

// The keys above `after`, up to and including `until`. An empty bound leaves that side open.
struct KeyRange {
  KeyLiterals after;
  KeyLiterals until;

  bool operator==(const KeyRange&) const = default;
};

// The condition for the rows in the range. `names` are the key's columns, in quotes.
std::string range_condition(const std::vector<std::string>& names, const KeyRange& range);

}  // namespace rowcast
