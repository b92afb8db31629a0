#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

// Java counts and hashes text in UTF-16 units. These take valid UTF-8.
namespace rowcast {

// Removes the first character from `text`.
inline char32_t take_code_point(std::string_view& text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const auto ones = static_cast<std::size_t>(std::countl_one(lead));
  const std::size_t size = std::clamp<std::size_t>(ones, 1, text.size());
  char32_t code = lead & 0x7FU >> ones;
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3F);
  text.remove_prefix(size);
  return code;
}

template <typename Visit>
void for_each_utf16_unit(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const char32_t code = take_code_point(text);
    if (code > 0xFFFF) visit(static_cast<char16_t>(0xD7C0 + (code >> 10)));
    visit(static_cast<char16_t>(code > 0xFFFF ? 0xDC00 | (code & 0x3FF) : code));
  }
}

std::u16string to_utf16(std::string_view text);
// Returns the longest start of `text` that has at most `units`.
std::string_view first_utf16_units(std::string_view text, std::size_t units);

}  // namespace rowcast
