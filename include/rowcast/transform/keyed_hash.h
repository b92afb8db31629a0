#pragma once
#include <string>
#include <string_view>

namespace rowcast {

// The HMAC-SHA-256 of a value's text, in lower-case hex. That of a cell is append_value_text().
std::string keyed_hash(std::string_view secret, std::string_view text);

}  // namespace rowcast
