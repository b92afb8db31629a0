#pragma once
#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// ASCII helpers for keywords, option values and other protocol text.
namespace rowcast {

constexpr char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

inline bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ascii_lower, ascii_lower);
}

// Returns nothing unless all of `text` is a decimal number that fits.
template <typename T>
std::optional<T> parse_integer(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string to_ascii_lower(std::string_view text);
// Letter case counts.
bool mentions_any(std::string_view text, std::initializer_list<std::string_view> phrases);
// Escapes control characters, so that the text stays one line on a terminal.
std::string printable(std::string_view text);
// Returns the start of the UTF-8 text that has at most so many characters.
std::string_view first_characters(std::string_view utf8, std::size_t count);
std::string_view trim(std::string_view text);
std::string_view without_byte_order_mark(std::string_view text);

// Returns the trimmed pieces between separators, without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, char separator);

}  // namespace rowcast
