#pragma once
#include "rowcast/row/key_literals.h"

namespace rowcast {

// The keys above `after`, up to and including `until`. An empty bound leaves that side open.
struct KeyRange {
  KeyLiterals after;
  KeyLiterals until;

  bool operator==(const KeyRange&) const = default;
};

}  // namespace rowcast
