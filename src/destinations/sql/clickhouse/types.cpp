#include "types.h"

#include <fmt/format.h>

#include "../rows/conversion.h"
#include "../tables/describing.h"
#include "../types/folding.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

constexpr std::string_view kLowCardinality = "LowCardinality";

// Takes the text out of a wrapper such as Nullable(), and returns whether there was one.
bool unwrap_type(std::string_view wrapper, std::string_view& type) {
  if (!type.starts_with(wrapper) || !type.ends_with(')')) return false;
  type = type.substr(wrapper.size() + 1, type.size() - wrapper.size() - 2);
  return true;
}

bool is_vector_literal(std::string_view text) {
  return text.starts_with('[') && text.ends_with(']') &&
         text.find_first_not_of("0123456789.,+-eE NaInfity", 1) == text.size() - 1;
}

}  // namespace

void ClickhouseTypes::learn(Dialect& connection) {
  constexpr int kFirstCurrentVersion = 23;
  const Rows rows = connection.query(
      "SELECT version(), countIf(name = 'enable_time_time64_type' AND value = '1') FROM system.settings");
  if (rows.empty() || rows[0].size() < 2) return;
  const std::string version = rows[0][0].value_or("");
  is_current_ = parse_integer<int>(version.substr(0, version.find('.'))) >= kFirstCurrentVersion;
  has_time_ = rows[0][1] == "1";
}

std::string ClickhouseTypes::plain_type(const Column& source, ColumnRole role) const {
  using enum ColumnType;
  constexpr std::uint32_t kMostDigits = 38;
  if (is_integer(source.type))
    return fmt::format("{}Int{}", source.lacks_sign() ? "U" : "", machine_bits_of(source.type));
  if (source.type == kDecimal && source.length.value_or(UINT32_MAX) <= kMostDigits &&
      role == ColumnRole::kValue)
    return fmt::format("Decimal({}, {})", kMostDigits, source.scale.value_or(0));
  return source.type == kFloat    ? "Float32"
         : source.type == kDouble ? "Float64"
         : source.type == kBit    ? "UInt64"
         : source.type == kYear   ? "UInt16"
                                  : "String";
}

std::string ClickhouseTypes::native_type(const Column& source, ColumnRole role) const {
  using enum ColumnType;
  const int scale = source.scale.value_or(0);
  if (source.type == kDate) return is_current_ ? "Date32" : "Date";
  if (source.type == kDateTime || source.type == kTimestamp) {
    if (is_current_) return fmt::format("DateTime64({}, 'UTC')", scale);
    if (scale == 0) return "DateTime('UTC')";
  }
  if (source.type == kTime && has_time_) return fmt::format("Time64({})", scale);
  if (source.type == kDecimal && source.length && is_current_)
    return fmt::format("Decimal({}, {})", *source.length, scale);
  if (has_labels(source.type) && is_current_) return "LowCardinality(String)";
  if (source.type == kVector && role == ColumnRole::kValue) return std::string(kVectorType);
  return source.type == kUuid && is_current_ ? "UUID" : plain_type(source, role);
}

// An array cannot be NULL, and no vector is empty, so an empty array stands for NULL.
std::string ClickhouseTypes::declaration(const std::string& type, ColumnRole role) const {
  if (role == ColumnRole::kKey || type.starts_with("Array(")) return type;
  std::string_view inner = type;
  return unwrap_type(kLowCardinality, inner) ? fmt::format("{}(Nullable({}))", kLowCardinality, inner)
                                             : fmt::format("Nullable({})", type);
}

Column ClickhouseTypes::described(std::string_view type) const {
  using enum ColumnType;
  constexpr std::pair<std::string_view, ColumnType> kTypes[] = {
      {"float32", kFloat}, {"float64", kDouble}, {"decimal", kDecimal},   {"bool", kTinyInt},
      {"date", kDate},     {"date32", kDate},    {"datetime", kDateTime}, {"datetime64", kDateTime},
      {"time", kTime},     {"time64", kTime},    {"uuid", kUuid},         {"ipv4", kInet4},
      {"ipv6", kInet6}};
  const bool has_dictionary = unwrap_type(kLowCardinality, type);
  Column column{.type = kLongText, .nullable = unwrap_type("Nullable", type) || type == kVectorType};
  column.target_type = has_dictionary ? fmt::format("{}({})", kLowCardinality, type) : std::string(type);
  if (type == kVectorType) column.alias = kVectorAlias;
  std::string name;
  const Column sizes = sized_column(type, name);
  const auto* const known = std::ranges::find(kTypes, name, [](const auto& entry) { return entry.first; });
  if (known != std::end(kTypes)) column.type = known->second;
  if (name.starts_with("int") || name.starts_with("uint")) {
    column.type = kBigInt;
    column.is_unsigned = name == "uint64";
  }
  if (column.type == kDecimal) std::tie(column.length, column.scale) = std::tie(sizes.length, sizes.scale);
  if (has_time_of_day(column.type)) column.scale = static_cast<std::uint8_t>(sizes.length.value_or(0));
  return column;
}

std::string ClickhouseTypes::named_type(std::string_view name, Dialect& connection) const {
  const std::pair<std::string_view, std::string_view> portable[] = {
      {"boolean", is_current_ ? "Bool" : "UInt8"},
      {"bool", is_current_ ? "Bool" : "UInt8"},
      {"uuid", "UUID"},
      {"text", "String"}};
  for (const auto& [word, type] : portable) name = equals_ignoring_case(name, word) ? type : name;
  const Column column =
      described(connection
                    .query(fmt::format("SELECT toTypeName(defaultValueOfArgumentType(CAST({} AS {})))",
                                       name.starts_with("Array(") ? "[0]" : "NULL",
                                       declaration(described(name).target_type, ColumnRole::kValue)))
                    .at(0)
                    .at(0)
                    .value_or(""));
  const std::string& type = column.target_type;
  // The server cuts, pads or replaces a value that does not fit, so each type must have a test here.
  if (column.type == ColumnType::kLongText && type != "String" && type != "LowCardinality(String)" &&
      type != kVectorType)
    throw Error("rowcast cannot tell which values fit {}", type);
  if (column.type != ColumnType::kDateTime || mentions_any(type, {"'UTC'"})) return type;
  if (mentions_any(type, {"'"})) throw Error("rowcast writes times in UTC");
  return type.ends_with(')') ? type.substr(0, type.size() - 1) + ", 'UTC')" : type + "('UTC')";
}

bool ClickhouseTypes::is_narrow(const Column& target) const {
  return is_date_or_time(target.type) || is_address(target.type) || target.target_type == kVectorType ||
         target.target_type == "Bool";
}

bool ClickhouseTypes::holds(const Value& value, const Column& target) const {
  constexpr std::size_t kYearDigits = 4;
  if (target.target_type == kVectorType) return is_vector_literal(value.text);
  if (!is_narrow(target)) return true;
  if (!is_within_type(value, target, *this)) return false;
  if (is_address(target.type)) return target.type != ColumnType::kInet6 || mentions_any(value.text, {":"});
  if (target.type != ColumnType::kDate && target.type != ColumnType::kDateTime) return true;
  if (!starts_with_real_date(value.text)) return false;
  const std::string_view year = value.text.substr(0, kYearDigits);
  // With nanoseconds, 64 bits end in 2262.
  if (mentions_any(target.target_type, {"32", "64"}))
    return year >= "1900" && year <= (target.scale > 8 ? "2261" : "2299");
  // An old server prints the first day as a zero date.
  return value.text >= (is_current_ ? "1970-01-01" : "1970-01-02") && year <= "2105";
}

IntegerRange ClickhouseTypes::range_of(const Column& target) const {
  if (target.target_type == "Bool") return {0, 1};
  const std::string& type = target.target_type;
  return IntegerRange::of({.type = mentions_any(type, {"Int8"})    ? ColumnType::kTinyInt
                                   : mentions_any(type, {"Int16"}) ? ColumnType::kSmallInt
                                   : mentions_any(type, {"Int32"}) ? ColumnType::kInt
                                                                   : ColumnType::kBigInt,
                           .is_unsigned = mentions_any(type, {"UInt"})});
}

std::string ClickhouseTypes::join_shortfall(const Column& source, Dialect& /*connection*/) const {
  return Folding(source).ignores_anything() ? "has no collations, and compares bytes" : "";
}

}  // namespace rowcast::sql
