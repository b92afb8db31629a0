#include "types.h"

#include <fmt/format.h>

#include "../tables/describing.h"
#include "../types/folding.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// SQLite gives a column the affinity that a part of its type's name suggests.
constexpr std::pair<std::string_view, ColumnType> kSqliteTypes[] = {
    {"decimal_text", ColumnType::kDecimal},
    {"date_text", ColumnType::kDate},
    {"time_text", ColumnType::kTime},
    {"datetime_text", ColumnType::kDateTime},
    {"timestamp_text", ColumnType::kTimestamp},
    {"json_text", ColumnType::kJson},
    {"real", ColumnType::kDouble},
    {"blob", ColumnType::kLongBlob},
    {"integer", ColumnType::kBigInt},
    // People declare these in sql_types, or in tables of their own.
    {"uuid_text", ColumnType::kUuid},
    {"boolean", ColumnType::kBigInt},
    {"int", ColumnType::kBigInt},
    {"bigint", ColumnType::kBigInt},
    {"double", ColumnType::kDouble},
    {"float", ColumnType::kDouble},
    {"date", ColumnType::kDate},
    {"json", ColumnType::kJson}};
// It keeps an integer beyond 63 bits as text, which a numeric affinity would round.
constexpr std::string_view kUnsigned64 = "unsigned64_blob";

// Turkish does not take I for a capital i.
bool suits_nocase(const Folding& folding) { return folding.ignores_case && folding.language != "tr"; }

}  // namespace

std::string SqliteTypes::plain_type(const Column& source, ColumnRole /*role*/) const {
  using enum ColumnType;
  if ((source.type == kBigInt && source.lacks_sign()) || (source.type == kBit && source.length == 64U))
    return std::string(kUnsigned64);
  if (is_integer(source.type) || source.type == kBit || source.type == kYear) return "integer";
  if (source.type == kFloat || source.type == kDouble) return "real";
  if (is_binary_string(source.type)) return "blob";
  const auto* const known =
      std::ranges::find(kSqliteTypes, source.type, [](const auto& entry) { return entry.second; });
  if (known == std::end(kSqliteTypes) || source.type == kUuid) return "text";
  if (source.type == kDecimal && source.length)
    return fmt::format("{}({},{})", known->first, *source.length, source.scale.value_or(0));
  return source.scale ? fmt::format("{}({})", known->first, *source.scale) : std::string(known->first);
}

// A comparison takes the collation of its left side, so the parent needs it as the child does.
std::string SqliteTypes::native_type(const Column& source, ColumnRole role) const {
  return suits_nocase(Folding(source)) ? std::string(kNocaseType) : plain_type(source, role);
}

std::string SqliteTypes::declaration(const std::string& type, ColumnRole /*role*/) const {
  return type == kNocaseType ? type + " COLLATE NOCASE" : type;
}

Column SqliteTypes::described(std::string_view type) const {
  std::string name;
  const Column sizes = sized_column(type, name);
  const auto* const known =
      std::ranges::find(kSqliteTypes, name, [](const auto& entry) { return entry.first; });
  Column column{.type = known == std::end(kSqliteTypes) ? ColumnType::kLongText : known->second};
  if (name == kUnsigned64) column = {.type = ColumnType::kBigInt, .is_unsigned = true};
  if (column.type == ColumnType::kDecimal)
    std::tie(column.length, column.scale) = std::tie(sizes.length, sizes.scale);
  if (has_time_of_day(column.type)) column.scale = static_cast<std::uint8_t>(sizes.length.value_or(0));
  column.target_type = to_ascii_lower(type);
  return column;
}

// SQLite takes any word for a type, and turns text that looks like a number into one under most of them.
std::string SqliteTypes::named_type(std::string_view name, Dialect& /*connection*/) const {
  std::string type = to_ascii_lower(name);
  if (type == "uuid" || type == "json" || type == "date") return type + "_text";
  if (type == "bool") return "boolean";
  const bool is_known =
      described(type).type != ColumnType::kLongText &&
      type.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789(,)") == std::string::npos;
  if (is_known || type == "text" || type == kNocaseType) return type;
  throw Error("its types are integer, real, text, nocase_text, blob, boolean, uuid, date and json");
}

std::string SqliteTypes::join_shortfall(const Column& source, Dialect& /*connection*/) const {
  const Folding folding(source);
  if (!suits_nocase(folding)) return folding.ignores_anything() ? "compares bytes" : "";
  return source.collation.starts_with("ascii") && source.type == ColumnType::kChar
             ? ""
             : "ignores only the case of A to Z, and neither accents nor trailing spaces";
}

}  // namespace rowcast::sql
