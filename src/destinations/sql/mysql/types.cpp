#include "types.h"

#include <fmt/format.h>

#include "../types/folding.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/mysql/catalogue.h"

namespace rowcast::sql {
namespace {

std::string with_collation(const Column& column, const std::string& collation) {
  if (!is_text(column.type) && !has_labels(column.type)) return type_text(column);
  if (collation == "binary") return type_text(column) + " CHARACTER SET binary";
  return fmt::format("{} CHARACTER SET {} COLLATE {}", type_text(column),
                     collation.substr(0, collation.find('_')), collation);
}

bool counts_padding(std::string_view collation) { return mentions_any(collation, {"_0900_", "_nopad_"}); }

}  // namespace

void MysqlTypes::learn(Dialect& connection) {
  // From 10.10, MariaDB lists collations that serve several charsets without the charset's name.
  const bool has_short_names = version_.mariadb && version_.number >= 101001;
  for (const auto& row : connection.query(fmt::format(
           "SELECT {}COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY",
           has_short_names ? "FULL_" : "")))
    collations_.insert(row[0].value_or(""));
}

// Older servers call utf8mb3 utf8. The result is empty if the server lacks the collation.
std::string MysqlTypes::own_spelling(const std::string& collation) const {
  constexpr std::string_view kNewName = "utf8mb3";
  if (collations_.contains(collation)) return collation;
  const std::string old = collation.starts_with(kNewName) ? "utf8" + collation.substr(kNewName.size()) : "";
  return collations_.contains(old) ? old : "";
}

// The default collations of MySQL and MariaDB follow two versions of Unicode, and each stands in for the
// other.
std::string MysqlTypes::nearest_collation(const std::string& collation) const {
  constexpr std::pair<std::string_view, const char*> kStandIns[] = {
      {"utf8mb4_0900_ai_ci", "utf8mb4_uca1400_nopad_ai_ci"},
      {"utf8mb4_uca1400_nopad_ai_ci", "utf8mb4_0900_ai_ci"},
      {"utf8mb4_uca1400_ai_ci", "utf8mb4_0900_ai_ci"}};
  std::string nearest = own_spelling(collation);
  for (const auto& [missing, stand_in] : kStandIns) {
    if (nearest.empty() && collation == missing) nearest = own_spelling(stand_in);
  }
  return nearest;
}

bool MysqlTypes::may_merge_keys(const Column& source, const Column& target) const {
  return !target.collation.empty() && own_spelling(source.collation).empty() &&
         nearest_collation(source.collation) == target.collation;
}

// In these ranges, Unicode 9 and 14 take the same characters for equal.
bool MysqlTypes::stays_apart(std::string_view key) const {
  constexpr std::pair<char32_t, char32_t> kUnchanged[] = {
      {0, 0x55F}, {0x590, 0x5EE}, {0x61E, 0x674}, {0x1E00, 0x206F}, {0x3040, 0x30FF}, {0x4E00, 0x9FD5}};
  while (!key.empty()) {
    const char32_t code = take_code_point(key);
    if (std::ranges::none_of(kUnchanged,
                             [&](const auto& range) { return code >= range.first && code <= range.second; }))
      return false;
  }
  return true;
}

Column MysqlTypes::storable(const Column& source, ColumnRole role) const {
  using enum ColumnType;
  constexpr std::uint32_t kKeyCharacters = 255;
  Column column{.type = source.type,
                .length = source.length,
                .scale = source.scale,
                .charset = source.charset,
                .labels = source.labels,
                .is_unsigned = source.lacks_sign()};
  if (column.type == kFloat || column.type == kDouble || column.type == kYear)
    column.length = column.scale = std::nullopt;
  if (is_address(column.type)) column = {.type = kVarChar, .length = 45, .charset = Charset::named("ascii")};
  if ((column.type == kVector && (version_.mariadb || version_.number < 90000 || role == ColumnRole::kKey)) ||
      (is_spatial(column.type) && role == ColumnRole::kKey))
    column = {.type = kLongBlob};
  if (column.type == kJson && role == ColumnRole::kKey) column = {.type = kLongText};
  // A source in a lax sql_mode can have one label twice, as when its charset makes '?' of several.
  if (std::set(column.labels.begin(), column.labels.end()).size() < column.labels.size())
    column = {.type = kMediumText, .charset = column.charset};
  const bool is_large = is_large_object(column.type);
  if (is_large) column.length.reset();
  if (role == ColumnRole::kKey && is_large && !source.length)
    column = {.type = is_text(column.type) ? kVarChar : kVarBinary,
              .length = kKeyCharacters,
              .charset = column.charset};
  // MariaDB's hashed keys take a column of no length, and InnoDB's own do not.
  if (role == ColumnRole::kKey && column.length == 0U && is_text_or_bytes(column.type))
    column = {.type = is_text(column.type) ? kVarChar : kVarBinary, .length = 1, .charset = column.charset};
  if (column.type == kDecimal && !column.length) column = {.type = kDecimal, .length = 65, .scale = 30};
  return column;
}

// Chooses a collation that tells all values apart, so that no two keys of the source become one.
std::string MysqlTypes::binary_collation(const Charset* charset) const {
  const bool is_missing = charset == nullptr || (version_.mariadb && charset->name() == "gb18030");
  const std::string_view name = is_missing                  ? "utf8mb4"
                                : charset->name() == "utf8" ? "utf8mb3"
                                                            : charset->name();
  if (name == "binary") return "binary";
  const char* const kind = version_.mariadb                                ? "_nopad"
                           : name == "utf8mb4" && version_.number >= 80017 ? "_0900"
                                                                           : "";
  const std::string collation = fmt::format("{}{}_bin", name, kind);
  const std::string spelling = own_spelling(collation);
  return spelling.empty() ? collation : spelling;
}

std::string MysqlTypes::plain_type(const Column& source, ColumnRole role) const {
  const Column column = storable(source, role);
  return with_collation(column, binary_collation(column.charset));
}

std::string MysqlTypes::native_type(const Column& source, ColumnRole role) const {
  constexpr std::uint32_t kMostKeyBytes = 3072;
  // Labels compare by their numbers at the source, and a collation could take two of them for one.
  if (!is_text(source.type)) return plain_type(source, role);
  const Column column = storable(source, role);
  if (const std::string collation = nearest_collation(source.collation); !collation.empty())
    return with_collation(column, collation);
  // In this server, only bytes keep apart two keys that differ in trailing spaces.
  if (role == ColumnRole::kKey && column.type == ColumnType::kVarChar && counts_padding(source.collation) &&
      !counts_padding(binary_collation(column.charset)))
    return fmt::format("varbinary({})", std::min(most_key_text_bytes(column), kMostKeyBytes));
  return plain_type(source, role);
}

// A default keeps an old server from giving a TIMESTAMP its own.
std::string MysqlTypes::declaration(const std::string& type, ColumnRole role) const {
  return type + (role == ColumnRole::kValue      ? " NULL"
                 : type.starts_with("timestamp") ? " NOT NULL DEFAULT 0"
                                                 : " NOT NULL");
}

std::string MysqlTypes::type_of(const Column& target) const {
  if (has_labels(target.type)) return "";
  const std::string collation = own_spelling(target.collation);
  return with_collation(target, collation.empty() ? binary_collation(target.charset) : collation);
}

Column MysqlTypes::described(std::string_view type) const {
  const Table table = parse_definition(fmt::format("CREATE TABLE `t` (`c` {}) DEFAULT CHARSET=utf8mb4", type),
                                       {"d", "t"}, version_);
  if (table.columns.size() != 1) throw Error("{} is no type", type);
  Column column = table.columns[0];
  column.target_type = type;
  return column;
}

std::string MysqlTypes::named_type(std::string_view name, Dialect& /*connection*/) const {
  if (equals_ignoring_case(name, "uuid")) name = "char(36) CHARACTER SET ascii";
  Column column;
  try {
    column = described(name);
  } catch (const Error&) {
    throw Error("MySQL has no type {}", name);
  }
  if (is_address(column.type) && !version_.mariadb) throw Error("only MariaDB has it");
  if (is_real(column.type) && column.scale) throw Error("it would round the values");
  const bool names_collation = mentions_any(to_ascii_lower(name), {"collate"});
  if (names_collation && own_spelling(column.collation).empty()) throw Error("it lacks that collation");
  return with_collation(column,
                        names_collation ? own_spelling(column.collation) : binary_collation(column.charset));
}

std::string MysqlTypes::join_shortfall(const Column& source, Dialect& /*connection*/) const {
  if (!Folding(source).ignores_anything() || !own_spelling(source.collation).empty()) return "";
  return nearest_collation(source.collation).empty()
             ? "lacks that collation, and compares bytes"
             : "has only a similar collation, which counts trailing spaces, and which a primary key gives up "
               "for bytes at a rare character";
}

}  // namespace rowcast::sql
