// Turns Debezium's encodings back into the server's text.
#include <fmt/format.h>
#include <openssl/bn.h>

#include <chrono>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/formats/readers.h"
#include "rowcast/row/byte_text.h"

namespace rowcast::readers {
namespace {

std::int64_t integer_in(std::string_view text) {
  const auto number = parse_integer<std::int64_t>(text);
  if (!number) throw DecodeError("a date or time is no whole number");
  return *number;
}

std::int64_t floor_divide(std::int64_t number, std::int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

// A whole number in decimal.handling.mode=string, as opposed to the default mode's base64.
bool is_decimal_text(std::string_view text, const Column& column) {
  if (text.find('.') != std::string_view::npos) return true;
  if (text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) != std::string_view::npos)
    return false;
  if (text.starts_with('-') || text.size() % 4 != 0) return true;
  if (column.scale > 0) return false;
  throw DecodeError(
      "without a schema, the decimal \"{:.80}\" may be digits or base64. Have the messages written with "
      "value.converter.schemas.enable=true",
      text);
}

// Without a schema, the column that it goes to says what a number must mean by default.
std::string_view implied_logical(const UntypedValue& datum, const Column& column) {
  constexpr std::int64_t kMillisecondsOfYear9999 = 253'402'300'800'000;
  if (datum.kind != UntypedValue::Kind::kNumber)
    return column.type == ColumnType::kDecimal && !is_decimal_text(datum.text, column) ? "Decimal" : "";
  if (column.type == ColumnType::kDate) return "Date";
  if (column.type == ColumnType::kTime) return "MicroTime";
  if (column.type != ColumnType::kDateTime && column.type != ColumnType::kTimestamp) return "";
  const bool is_fine = column.alias == kUnknownScale ? integer_in(datum.text) / kMillisecondsOfYear9999 != 0
                                                     : column.scale > 3;
  return is_fine ? "MicroTimestamp" : "Timestamp";
}

std::string spatial_bytes(const UntypedValue& datum) {
  const JsonObject shape(datum.text);
  const auto srid =
      std::bit_cast<std::array<char, 4>>(parse_integer<std::int32_t>(shape.raw("srid")).value_or(0));
  return std::string(srid.data(), srid.size()) + decode_base64(shape.text("wkb"));
}

}  // namespace

std::string unscaled_text(std::string_view bytes, std::size_t scale) {
  constexpr std::size_t kMostBytes = 64;
  if (bytes.size() > kMostBytes || scale > 2 * kMostBytes) throw DecodeError("a decimal has too many digits");
  const bool negative = !bytes.empty() && static_cast<std::uint8_t>(bytes[0]) >= 0x80;
  std::string magnitude(bytes);
  if (negative)
    std::ranges::transform(magnitude, magnitude.begin(), [](char byte) { return static_cast<char>(~byte); });
  const std::unique_ptr<BIGNUM, void (*)(BIGNUM*)> number(
      BN_bin2bn(as_bytes(magnitude).data(), static_cast<int>(magnitude.size()), nullptr), BN_free);
  BN_add_word(number.get(), negative ? 1 : 0);
  const std::unique_ptr<char, void (*)(char*)> digits(BN_bn2dec(number.get()),
                                                      [](char* text) { OPENSSL_free(text); });
  std::string text = fmt::format("{:0>{}}", digits.get(), scale + 1);
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return negative ? '-' + text : text;
}

std::string temporal_text(std::string_view logical, std::string_view number) {
  constexpr std::int64_t kDay = 86'400'000'000;
  constexpr std::int64_t kMostDays = 3'000'000;
  std::int64_t value = integer_in(number);
  const std::int64_t unit = logical == "Date"                                             ? kDay
                            : logical.starts_with("Micro") || logical.starts_with("Nano") ? 1
                                                                                          : 1000;
  if (logical.starts_with("Nano")) value = floor_divide(value, 1000);
  if (value > kMostDays * kDay / unit || value < -kMostDays * kDay / unit)
    throw DecodeError("a date or time is out of range");
  value *= unit;
  const auto clock = [](std::int64_t ticks) {
    return fmt::format("{:02}:{:02}:{:02}.{:06}", ticks / 3'600'000'000, ticks / 60'000'000 % 60,
                       ticks / 1'000'000 % 60, ticks % 1'000'000);
  };
  if (logical.ends_with("Time")) return (value < 0 ? "-" : "") + clock(std::abs(value));
  const std::int64_t days = floor_divide(value, kDay);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  const std::string text =
      fmt::format("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()}, unsigned{date.day()});
  return logical == "Date" ? text : text + ' ' + clock(value - days * kDay);
}

std::string print_debezium(const UntypedColumn& from, const UntypedValue& datum, const Column& column) {
  const std::string_view logical =
      from.declared ? std::string_view(from.logical) : implied_logical(datum, column);
  const bool is_string = datum.kind == UntypedValue::Kind::kString;
  if (datum.kind == UntypedValue::Kind::kComposite)
    return datum.text.starts_with('{') ? spatial_bytes(datum) : print_plain(from, datum, column);
  if (logical == "Decimal" && is_string)
    return unscaled_text(decode_base64(datum.text), column.scale.value_or(0));
  if (!is_string && (logical == "Date" || logical.ends_with("Time") || logical.ends_with("Timestamp")))
    return temporal_text(logical, datum.text);
  // Only BIT is base64 where an integer belongs.
  if (is_string &&
      (column.type == ColumnType::kBit || (is_integer(column.type) && datum.text.ends_with('=')))) {
    std::string bytes = decode_base64(datum.text);
    bytes.resize(sizeof(std::uint64_t));
    return std::to_string(load<std::uint64_t>(bytes.data()));
  }
  if (is_string && is_binary_type(column.type)) return decode_base64(datum.text);
  if (column.type == ColumnType::kBigInt && column.is_unsigned && datum.text.starts_with('-'))
    return std::to_string(static_cast<std::uint64_t>(integer_in(datum.text)));
  if (!is_string || !is_date_or_time(column.type)) return datum.text;
  std::string text = datum.text.substr(0, datum.text.find('Z'));
  std::ranges::replace(text, 'T', ' ');
  return text;
}

std::string print_flat(const UntypedColumn& from, const UntypedValue& datum, const Column& column) {
  if (is_date_or_time(column.type)) return print_debezium(from, datum, column);
  return column.type == ColumnType::kJson && datum.kind == UntypedValue::Kind::kString
             ? datum.text
             : print_plain(from, datum, column);
}

}  // namespace rowcast::readers
