#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <unordered_map>

#include "rowcast/base/utf16.h"
#include "rowcast/charset/charset.h"

namespace rowcast {
namespace {

// From one character in UTF-8 to its bytes.
using Inverse = std::unordered_map<std::string, std::string>;

std::size_t utf8_width(char lead) { return std::max(std::countl_one(static_cast<std::uint8_t>(lead)), 1); }

// It reads both 5C and 815F as a backslash, and the servers convert to the latter.
bool has_wide_backslash(const Charset& charset) { return charset.name() == "sjis"; }

// These two rows repeat IBM's characters, and the servers convert to IBM's codes.
bool is_nec_duplicate(const Charset& charset, int pair) {
  return charset.name() == "cp932" && pair >= 0xED00 && pair <= 0xEEFF;
}

// Turns the charset's own decoding around. Few runs need it, so it is made on first use.
Inverse invert(const Charset& charset) {
  Inverse encoding{{"?", "?"}};
  const auto learn = [&](const std::string& bytes) {
    std::string text = charset.to_utf8(bytes);
    if (!text.empty() && text.size() == utf8_width(text[0])) encoding.try_emplace(std::move(text), bytes);
  };
  if (has_wide_backslash(charset)) encoding.emplace("\\", "\x81\x5F");
  for (int byte = 0; byte <= 0xFF; ++byte) learn({static_cast<char>(byte)});
  if (charset.max_char_bytes() == 1) return encoding;
  for (int pair = 0x8100; pair <= 0xFFFF; ++pair) {
    if (is_nec_duplicate(charset, pair)) continue;
    const std::string bytes{static_cast<char>(pair >> 8), static_cast<char>(pair)};
    learn(bytes);
    if (charset.max_char_bytes() == 3) learn('\x8F' + bytes);  // EUC-JP's third plane.
  }
  return encoding;
}

const Inverse& encoding_of(const Charset& charset) {
  static std::mutex mutex;
  static std::map<const Charset*, Inverse> encodings;
  const std::lock_guard lock(mutex);
  Inverse& encoding = encodings[&charset];
  if (encoding.empty()) encoding = invert(charset);
  return encoding;
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<std::uint8_t>(c) < 0x80; });
}

}  // namespace

std::string Charset::from_utf8(std::string_view text) const {
  const bool plain = keeps_ascii() && !has_wide_backslash(*this) && is_ascii(text);
  if (is_binary() || plain) return std::string(text);
  std::string bytes;
  const std::size_t size = unit_bytes();
  const auto append_unit = [&](char32_t unit) {
    for (std::size_t i = 0; i < size; ++i)
      bytes += static_cast<char>(unit >> 8 * (encoding_ == Encoding::kUtf16Le ? i : size - 1 - i));
  };
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_width(text[0]));
    const char32_t code = take_code_point(text);
    if (is_utf8()) {
      bytes += character.size() <= max_char_bytes() ? character : "?";
    } else if (encoding_ == Encoding::kUtf32) {
      append_unit(code);
    } else if (encoding_ == Encoding::kUcs2) {
      append_unit(code <= 0xFFFF ? code : U'?');
    } else if (size > 1) {
      for_each_utf16_unit(character, append_unit);
    } else {
      const Inverse& encoding = encoding_of(*this);
      const auto found = encoding.find(std::string(character));
      bytes += found == encoding.end() ? "?" : found->second;
    }
  }
  return bytes;
}

}  // namespace rowcast
