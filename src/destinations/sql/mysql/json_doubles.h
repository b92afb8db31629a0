#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// MySQL's JSON parser is exact only up to 15 digits and a power of ten of 22. If the document has a number
// that it may read as a neighbour, gives an expression that builds the document around SQL's own numbers.
std::optional<std::string> with_exact_doubles(std::string_view document, const Dialect& mysql);

}  // namespace rowcast::sql
