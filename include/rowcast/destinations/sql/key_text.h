#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/buffer.h"
#include "rowcast/row/row_map.h"

namespace rowcast::sql {

// Two values in another charset can have one text in Unicode, such as "?". So that keys stay apart, a value
// that its text does not give back is stored as that text, this mark, and its own bytes in hex.
constexpr std::string_view kKeyBytesMark = "\u241B";

// `text` holds the cell's text, and gets the mark and the bytes if it needs them. `stored_in` is the charset
// of the target's column, or null where all text is Unicode.
void keep_key_distinct(const ColumnPlan& column, const Cell& cell, const Charset* stored_in, Buffer& text);
void append_key_bytes(const Cell& cell, Buffer& text);
// Returns the hex digits after the mark, if the text has one.
std::optional<std::string_view> key_bytes_in(std::string_view text);

// Returns the most bytes that such a text can have.
std::uint32_t most_key_text_bytes(const Column& column);

// Whether a charset has codes without a character of their own in Unicode.
bool has_codes_beyond_unicode(const Charset* charset);

}  // namespace rowcast::sql
