#pragma once
#include "rowcast/schema/table.h"

namespace rowcast::sql {

// The differences between two values that a column's collation ignores.
struct Folding {
  // Nothing is ignored in a column that is no text, or whose collation is unknown.
  explicit Folding(const Column& column);

  [[nodiscard]] bool ignores_anything() const { return ignores_case || ignores_accents || ignores_padding; }

  bool ignores_case = false;
  bool ignores_accents = false;
  bool ignores_padding = false;  // These are trailing spaces.
  // This is the BCP 47 tag of the Unicode collation that it follows. It is empty if it compares character by
  // character.
  std::string language;
};

}  // namespace rowcast::sql
