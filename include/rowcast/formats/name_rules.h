#pragma once
#include <cstddef>
#include <string_view>

namespace rowcast {

// Which names a destination accepts for a topic, or for whatever it has in place of one. ASCII letters and
// digits are always legal. A template that breaks the rules is refused. In the name of a database or a table
// that is filled in, an illegal character becomes an underscore, and a name that is too long is cut.
struct NameRules {
  std::string_view punctuation = "._-";  // The other legal ASCII characters.
  bool allows_non_ascii = false;
  std::size_t max_bytes = 249;
};

}  // namespace rowcast
