#pragma once
#include <string>
#include <string_view>

namespace rowcast {

// Returns the HMAC-SHA-256 of a value's text, in lower-case hex. append_value_text() gives a cell's text.
std::string keyed_hash(std::string_view secret, std::string_view text);

}  // namespace rowcast
