#pragma once
#include <string>
#include <string_view>

namespace rowcast {

// Turns what only Java's engine understands into standard JavaScript, and keeps every line in its place. The
// result calls the prelude's functions whose names start with a dollar sign.
std::string with_standard_syntax(std::string_view source);

}  // namespace rowcast
