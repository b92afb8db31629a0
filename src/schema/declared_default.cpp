#include "declared_default.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "recode.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using enum ColumnType;

std::string number_of(std::string_view big_endian) {
  std::uint64_t number = 0;
  for (const char byte : big_endian) number = number << 8U | static_cast<std::uint8_t>(byte);
  return std::to_string(number);
}

// The result has no sign for zero, no zeros in front and no bare point, but every digit of its fraction.
std::string exact_number_text(std::string_view number) {
  const bool negative = number.starts_with('-') && number.find_first_not_of("-0.") != std::string_view::npos;
  number.remove_prefix(std::min(number.find_first_not_of("-0"), number.size()));
  if (number.ends_with('.')) number.remove_suffix(1);
  const bool lacks_whole = number.empty() || number.starts_with('.');
  return std::string(negative ? "-" : "").append(lacks_whole ? "0" : "").append(number);
}

// What a column of strings makes of a number. The servers keep an exponent only where they have to.
std::string number_text(const std::string& number, const Column& column) {
  if (number.find_first_of("eE") == std::string::npos) return exact_number_text(number);
  const double value = std::strtod(number.c_str(), nullptr);
  if (value != 0 && (std::abs(value) < 1e-15 || std::abs(value) >= 1e15)) return number;
  std::array<char, 40> digits{};
  const std::string text(digits.data(),
                         std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr);
  return text.size() <= column.length.value_or(digits.size()) ? text : number;
}

// MySQL 9 turns every number into text. The others do for the charsets that they take to differ from ASCII.
bool reads_numbers_as_text(const Charset* charset, const ServerVersion& server) {
  if (!server.mariadb && server.number >= 90000) return true;
  return charset != nullptr &&
         (charset->unit_bytes() > 1 || charset->name() == "sjis" || charset->name() == "swe7");
}

// A number's whole part stands for an ENUM's label by its place, and for a SET's labels by its bits.
void name_numbered_default(Column& column) {
  std::string& text = column.default_text;
  if (text.find_first_not_of("0123456789.") != std::string::npos) return;
  const auto number = parse_integer<std::uint64_t>(std::string_view(text).substr(0, text.find('.')));
  if (!number) return;
  text.clear();
  for (std::size_t i = 0, named = 0; i < column.labels.size(); ++i) {
    const bool chosen = column.type == kEnum ? *number == i + 1 : i < 64 && (*number >> i & 1U) != 0;
    if (chosen) text += (named++ == 0 ? "" : ",") + column.labels[i];
  }
}

// The number 0 and the string '0000' are the zero year, and a zero of any other length is 2000.
bool is_year_2000(const std::string& text) {
  char* end = nullptr;
  const bool rounds_to_zero = std::abs(std::strtod(text.c_str(), &end)) < 0.5;
  return rounds_to_zero && end != text.c_str() && text.size() != 4;
}

void set_literal_default(Column& column, const Literal& literal) {
  if (column.type == kBit || (is_numeric(column.type) && literal.charset == nullptr)) {
    column.default_text = number_of(literal.bytes);
  } else if (is_binary_string(column.type)) {
    column.default_text = literal.bytes;
  } else {
    column.default_text = stored_text(literal, column.charset);
    if (column.type == kYear && is_year_2000(column.default_text)) column.default_text = "2000";
  }
}

}  // namespace

void set_default(Column& column, const ColumnSpec& spec, const ServerVersion& server) {
  const DefaultKind kind = spec.column.default_kind;
  // The servers accept these in ALTER COLUMN, and keep nothing.
  if (column.generated || (column.auto_increment && kind != DefaultKind::kExpression)) {
    column.default_kind = DefaultKind::kNone;
    column.default_text.clear();
    return;
  }
  column.default_kind = kind;
  column.default_text = spec.column.default_text;
  if (spec.default_literal) set_literal_default(column, *spec.default_literal);
  if (kind != DefaultKind::kLiteral || !is_string(column.type)) return;
  if (!spec.default_literal) column.default_text = number_text(column.default_text, column);
  if (!has_labels(column.type)) return;
  const bool is_text = spec.default_literal || reads_numbers_as_text(column.charset, server);
  if (!is_text || std::ranges::count(column.labels, column.default_text) == 0) name_numbered_default(column);
}

}  // namespace rowcast
