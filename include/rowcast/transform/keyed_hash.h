#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"

namespace rowcast {

constexpr std::uint32_t kKeyedHashDigits = 64;

// Returns the HMAC-SHA-256 of a value's text, in lower-case hex. append_value_text() gives a cell's text.
std::string keyed_hash(std::string_view secret, std::string_view text);
// Does that to the buffer's text from `start` on.
void replace_with_keyed_hash(std::string_view secret, std::size_t start, Buffer& text);

}  // namespace rowcast
