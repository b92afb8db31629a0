#pragma once
#include <string_view>

namespace rowcast::sql {

// Whether jsonb keeps all of a valid document but its blanks, the order of its members and the spelling of
// its numbers. It has no NUL and no lone surrogate, keeps one member of each name, and spells exponents out.
[[nodiscard]] bool jsonb_keeps(std::string_view document);

}  // namespace rowcast::sql
