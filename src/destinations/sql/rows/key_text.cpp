#include "rowcast/destinations/sql/key_text.h"

#include <algorithm>

#include "rowcast/row/byte_text.h"
#include "rowcast/row/value_text.h"

namespace rowcast::sql {
namespace {

// A backslash counts as the byte 5C, though a server would give sjis its other one.
std::string with_narrow_backslashes(const Charset& charset, std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; (at = text.find('\\')) != std::string_view::npos; text.remove_prefix(at + 1))
    bytes += charset.from_utf8(text.substr(0, at)) + '\\';
  return bytes + charset.from_utf8(text);
}

bool gives_bytes_back(const Charset& charset, std::string_view text, std::string_view bytes) {
  if (text == bytes) return true;
  if (charset.name() == "gb18030") return std::ranges::count(text, '?') == std::ranges::count(bytes, '?');
  const bool is_unicode = charset.is_utf8() || charset.unit_bytes() > 1;
  if (is_unicode && text.find('?') == std::string_view::npos) return true;
  return (charset.keeps_ascii() ? with_narrow_backslashes(charset, text) : charset.from_utf8(text)) == bytes;
}

}  // namespace

bool has_codes_beyond_unicode(const Charset* charset) {
  return charset != nullptr && !charset->is_binary() && !charset->is_utf8() && charset->unit_bytes() == 1 &&
         charset->name() != "latin1" && charset->name() != "gb18030";
}

void keep_key_distinct(const ColumnPlan& column, const Cell& cell, const Charset* stored_in, Buffer& text) {
  if (column.encoding != Encoding::kText) return;
  const Charset& charset = *column.charset;
  const std::string_view bytes = as_text(bytes_of(cell));
  // A column in the source's own charset has no room for the mark, and gets the bytes in its place.
  const bool needs_bytes =
      stored_in != nullptr
          ? has_codes_beyond_unicode(stored_in) && stored_in->same_encoding(charset) &&
                charset.from_utf8(text.text()) != bytes
          : !gives_bytes_back(charset, text.text(), bytes) || key_bytes_in(text.text()).has_value();
  if (needs_bytes) append_key_bytes(cell, text);
}

std::uint32_t most_key_text_bytes(const Column& column) {
  const std::uint32_t length = column.length.value_or(0);
  if (!has_codes_beyond_unicode(column.charset)) return 4 * length;
  return (3 + 2 * column.charset->max_char_bytes()) * length +
         static_cast<std::uint32_t>(kKeyBytesMark.size());
}

void append_key_bytes(const Cell& cell, Buffer& text) {
  text.append(kKeyBytesMark);
  append_hex(bytes_of(cell), text);
}

std::optional<std::string_view> key_bytes_in(std::string_view text) {
  if (text.find(kKeyBytesMark) == std::string_view::npos) return std::nullopt;
  const std::string_view digits = text.substr(text.rfind(kKeyBytesMark) + kKeyBytesMark.size());
  const bool is_hex = !digits.empty() && digits.size() % 2 == 0 &&
                      digits.find_first_not_of("0123456789ABCDEFabcdef") == std::string_view::npos;
  return is_hex ? std::optional(digits) : std::nullopt;
}

}  // namespace rowcast::sql
