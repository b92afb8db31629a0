#include "conversion.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <chrono>

#include "../types/folding.h"
#include "rowcast/base/text.h"
#include "rowcast/base/uuid.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/formats/json_syntax.h"
#include "rowcast/row/byte_text.h"

namespace rowcast::sql {
namespace {

constexpr std::size_t kDateTextBytes = 10;
constexpr std::size_t kUuidBytes = 16;
constexpr std::size_t kInet4Bytes = 4;

bool is_all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string_view whole_digits(std::string_view number) {
  if (number.starts_with('-')) number.remove_prefix(1);
  return number.substr(0, number.find('.'));
}

// A number with a leading zero or an exponent would not read back as it was.
bool is_plain_number(std::string_view text) {
  const std::string_view whole = whole_digits(text);
  const std::size_t point = text.find('.');
  return is_all_digits(whole) && (whole.size() == 1 || whole[0] != '0') &&
         (point == std::string_view::npos || is_all_digits(text.substr(point + 1)));
}

bool is_time_text(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.size() < colon + 6) return false;
  const auto is_below_sixty = [&](std::size_t at) {
    return is_all_digits(text.substr(at, 2)) && text[at] < '6';
  };
  return is_all_digits(text.substr(0, colon)) && is_below_sixty(colon + 1) && text[colon + 3] == ':' &&
         is_below_sixty(colon + 4) &&
         (text.size() == colon + 6 || (text[colon + 6] == '.' && is_all_digits(text.substr(colon + 7))));
}

bool is_date_text(std::string_view text) {
  if (!starts_with_real_date(text)) return false;
  text.remove_prefix(kDateTextBytes);
  return text.empty() ||
         (text >= " 00:" && text < " 24:" && text.find(':') == 3 && is_time_text(text.substr(1)));
}

bool has_date(ColumnType type) { return is_date_or_time(type) && type != ColumnType::kTime; }

Value kept_in(Buffer& scratch, Value::Kind kind, const std::string& text) {
  scratch.clear();
  scratch.append(text);
  return {kind, scratch.text()};
}

std::string significant_digits(std::string_view number) {
  std::string digits(number.substr(0, number.find('e')));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// A number fits a real one that prints with the same digits.
Value as_real(Value value, const Column& target, Buffer& scratch) {
  const double wide = std::strtod(std::string(value.text).c_str(), nullptr);
  const auto narrow = static_cast<float>(wide);
  const bool is_float = target.type == ColumnType::kFloat;
  const std::string printed = is_float ? fmt::format("{}", narrow) : fmt::format("{}", wide);
  if (significant_digits(printed) != significant_digits(value.text)) return value;
  return kept_in(scratch, Value::Kind::kReal, fmt::format("{}", is_float ? double{narrow} : wide));
}

Value as_temporal(Value value, const Column& target, Buffer& scratch) {
  if (value.kind == Value::Kind::kText &&
      (target.type == ColumnType::kTime ? is_time_text(value.text) : is_date_text(value.text)))
    value.kind = Value::Kind::kTemporal;
  if (value.kind != Value::Kind::kTemporal || !has_date(target.type) || value.text.size() < kDateTextBytes ||
      value.text[4] != '-')
    return value;
  if (target.type != ColumnType::kDate) {
    return value.text.size() > kDateTextBytes
               ? value
               : kept_in(scratch, value.kind, fmt::format("{} 00:00:00", value.text));
  }
  if (value.text.find_first_of("123456789", kDateTextBytes) == std::string_view::npos)
    value.text = value.text.substr(0, kDateTextBytes);
  return value;
}

// A message without a schema has bytes in base64, and the column is then taken for text.
std::string bytes_of_base64_address(std::string_view text, const Column& source) {
  if (source.type != ColumnType::kLongText || !text.ends_with("==")) return "";
  try {
    return decode_base64(text);
  } catch (const DecodeError&) {
    return "";
  }
}

Value as_address(Value value, const Column& source, const Column& target, Buffer& scratch) {
  const bool is_uuid = target.type != ColumnType::kInet4 && target.type != ColumnType::kInet6;
  const bool is_text_value = value.kind != Value::Kind::kBytes;
  std::string bytes = is_text_value ? address_bytes(value.text) : std::string(value.text);
  if (!bytes.empty() && is_text_value && is_uuid == (value.text.find('-') == std::string_view::npos))
    return value;
  const bool is_spelled_out = is_text_value && !bytes.empty();
  if (bytes.empty()) bytes = bytes_of_base64_address(value.text, source);
  if (bytes.size() != kUuidBytes && (bytes.size() != kInet4Bytes || target.type == ColumnType::kUuid))
    return value;
  std::string text(kUuidTextSize, ' ');
  if (is_uuid && bytes.size() == kUuidBytes) {
    write_uuid(as_bytes(bytes).first<kUuidBytes>(), text.data());
  } else if (!is_uuid) {
    text = ip_address_text(bytes);
  } else {
    return value;
  }
  // Two spellings of one address are two keys at the source, unless they differ in a way that it ignores.
  if (is_spelled_out && is_text(source.type) && !target.nullable && text != value.text &&
      !(equals_ignoring_case(text, value.text) && Folding(source).ignores_case))
    return value;
  return kept_in(scratch, Value::Kind::kAddress, text);
}

bool is_within_integer(std::string_view number, IntegerRange range) {
  if (fraction_digits(number) > 0) return false;
  number = number.substr(0, number.find('.'));
  if (number.starts_with('-')) {
    const auto negative = parse_integer<std::int64_t>(number);
    return negative && *negative >= range.least;
  }
  const auto positive = parse_integer<std::uint64_t>(number);
  return positive && *positive <= range.most;
}

bool is_within_number(const Value& value, const Column& target, const TargetTypes& types) {
  if (is_real(target.type)) {
    const double real = std::strtod(std::string(value.text).c_str(), nullptr);
    return value.kind == Value::Kind::kReal &&
           (target.type == ColumnType::kDouble || double{static_cast<float>(real)} == real);
  }
  if (value.kind > Value::Kind::kReal || !is_plain_number(value.text)) return false;
  if (target.type != ColumnType::kDecimal) return is_within_integer(value.text, types.range_of(target));
  const std::string_view whole = whole_digits(value.text);
  const std::size_t scale = target.scale.value_or(0);
  return !target.length ||
         (fraction_digits(value.text) <= scale && (whole == "0" || whole.size() + scale <= *target.length));
}

}  // namespace

bool starts_with_real_date(std::string_view text) {
  if (text.size() < kDateTextBytes || text[4] != '-' || text[7] != '-') return false;
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_integer<int>(text.substr(at, size)).value_or(0);
  };
  return part(0, 4) > 0 && (std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2)).ok();
}

std::size_t fraction_digits(std::string_view text) {
  const std::size_t point = text.find('.');
  return point == std::string_view::npos ? 0 : text.find_last_not_of('0') - point;
}

std::string address_bytes(std::string_view text) {
  std::array<std::uint8_t, kUuidBytes> bytes{};
  if (text.find('\0') != std::string_view::npos) return "";
  const std::string ended(text.substr(0, INET6_ADDRSTRLEN + 1));
  if (parse_uuid(text, bytes) || inet_pton(AF_INET6, ended.c_str(), bytes.data()) == 1)
    return std::string(as_text(bytes));
  return std::string(
      as_text(bytes).substr(0, inet_pton(AF_INET, ended.c_str(), bytes.data()) == 1 ? kInet4Bytes : 0));
}

std::string ip_address_text(std::string_view bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == kInet4Bytes ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
  return text.data();
}

// A target without a type for UUIDs keeps them in a CHAR(36).
bool keeps_addresses(const Column& source, const Column& target) {
  return is_address(target.type) || (is_binary_string(source.type) && target.type == ColumnType::kChar &&
                                     target.length == kUuidTextSize);
}

bool is_convertible(const Column& source, const Column& target) {
  if (keeps_addresses(source, target)) {
    return is_text_or_bytes(source.type) ||
           (is_address(source.type) &&
            (source.type == ColumnType::kUuid) == (target.type == ColumnType::kUuid));
  }
  if (is_binary_string(target.type)) return is_binary_type(source.type);
  if (is_text(target.type)) return !is_binary_string(source.type);
  if (is_binary_type(target.type)) return family_of(source.type) == family_of(target.type);
  if (is_text(source.type) || has_labels(source.type)) return true;
  if (is_numeric(target.type)) return is_numeric(source.type);
  return has_date(target.type) ? has_date(source.type) : source.type == target.type;
}

Value converted_value(Value value, const Column& source, const Column& target, Buffer& scratch) {
  using enum Value::Kind;
  if (keeps_addresses(source, target)) return as_address(value, source, target, scratch);
  if (is_date_or_time(target.type)) return as_temporal(value, target, scratch);
  if (value.kind == kText && is_numeric(target.type) && is_plain_number(value.text)) value.kind = kNumber;
  if (value.kind <= kReal && is_real(target.type)) return as_real(value, target, scratch);
  if (value.kind <= kReal && is_integer(target.type) && value.text.find('e') == std::string_view::npos &&
      fraction_digits(value.text) == 0)
    return {kNumber, value.text.substr(0, value.text.find('.'))};
  if (value.kind == kText && target.type == ColumnType::kVarBinary) value.kind = kBytes;
  if (std::string_view rest = value.text; value.kind == kText && target.type == ColumnType::kJson &&
                                          !take_json_value(rest).empty() && rest.empty())
    value.kind = kJson;
  return value;
}

bool casts_exactly(const Dialect& dialect, const Column& before, const Column& after, ColumnRole role) {
  const TargetTypes& types = dialect.types();
  const auto keeps_source_text = [&](const Column& column) {
    const std::string type = types.chosen_type(column, role);
    return type == types.native_type(column, role) || type == types.plain_type(column, role) ||
           is_text(dialect.shape_of(column, role).type);
  };
  if (types.chosen_type(before, role) == types.chosen_type(after, role)) return true;
  const Column from = dialect.shape_of(before, role);
  const Column to = dialect.shape_of(after, role);
  // The target prints these in a way of its own.
  const bool is_respelled = from.type == ColumnType::kJson || from.alias == kVectorAlias ||
                            from.type == ColumnType::kInet4 || from.type == ColumnType::kInet6;
  if ((is_respelled && to.type != from.type) || (types.is_narrow(to) && !types.is_narrow(from))) return false;
  return keeps_source_text(after) &&
         (keeps_source_text(before) || (!from.boolean && family_of(from.type) == family_of(to.type)));
}

bool is_within_type(const Value& value, const Column& target, const TargetTypes& types) {
  using enum Value::Kind;
  if (value.kind == kNull) return true;
  if (is_numeric(target.type)) return is_within_number(value, target, types);
  if (is_address(target.type)) {
    return value.kind == kAddress &&
           (target.type != ColumnType::kInet4 || value.text.find(':') == std::string_view::npos);
  }
  if (target.type == ColumnType::kDate) return value.kind == kTemporal && value.text.size() == kDateTextBytes;
  if (is_date_or_time(target.type))
    return value.kind == kTemporal && fraction_digits(value.text) <= target.scale.value_or(0);
  if (target.type == ColumnType::kJson) return value.kind == kJson;
  if (target.type == ColumnType::kBinary) return value.text.size() == target.length;
  // The target itself refuses what is too long, but a CHAR drops trailing spaces.
  return target.type != ColumnType::kChar || (value.kind != kBytes && !value.text.ends_with(' '));
}

}  // namespace rowcast::sql
