#include "names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// A pattern that ends in '*' stands for all names that start so.
bool is_among(std::span<const std::string_view> patterns, std::string_view name) {
  const std::string lower = to_ascii_lower(name);
  return std::ranges::any_of(patterns, [&](std::string_view pattern) {
    return pattern.ends_with('*') ? lower.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : lower == pattern;
  });
}

constexpr std::size_t kStemBytes = 48;
constexpr std::size_t kStemBytesInFiles = 20;

// Copies keep the result, so the hash, which is FNV-1a, must not change.
std::string with_hash(std::string stem, std::string_view hashed, std::size_t most_stem_bytes) {
  std::uint32_t hash = 2166136261U;
  for (const char c : hashed) hash = (hash ^ static_cast<std::uint8_t>(c)) * 16777619U;
  std::size_t size = std::min(stem.size(), most_stem_bytes);
  while (size < stem.size() && (stem[size] & 0xC0) == 0x80) --size;
  stem.resize(size);
  return fmt::format("{}_{:08x}", stem, hash);
}

// A file's name has 255 bytes, of which the target adds some.
bool is_too_long_for_file(const Dialect& dialect, std::string_view name, std::size_t added_bytes) {
  constexpr std::size_t kMostBytes = 255;
  const auto is_escaped = [](char c) { return c != '_' && std::isalnum(static_cast<std::uint8_t>(c)) == 0; };
  return dialect.kind().has_names_in_files &&
         name.size() + 2 * std::ranges::count_if(name, is_escaped) + added_bytes > kMostBytes;
}

// The file of a dropped table is named after its database, the table and a UUID.
constexpr std::size_t kBytesBesideTable = 45;
constexpr std::size_t kBytesBesideColumn = 20;

bool is_reserved_database(const Dialect& dialect, const std::string& name) {
  constexpr std::size_t kShortestTableBytes = 70;
  return is_among(dialect.kind().reserved_databases, name) ||
         is_too_long_for_file(dialect, name, kBytesBesideTable + kShortestTableBytes);
}

bool has_reserved_table_part(const Dialect& dialect, const std::string& table) {
  constexpr std::string_view kOwnTables[] = {"rowcast_checkpoint", "rowcast_moving", "rowcast_rebuilt",
                                             "rowcast_live*", "rowcast_staged*"};
  return is_among(kOwnTables, table) || is_among(dialect.kind().reserved_tables, table);
}

}  // namespace

bool is_reserved_table(const Dialect& dialect, const TableName& target_name) {
  return is_reserved_database(dialect, target_name.database) ||
         is_too_long_for_file(dialect, target_name.database + target_name.table, kBytesBesideTable) ||
         has_reserved_table_part(dialect, target_name.table);
}

TableName second_table_name(const Dialect& dialect, const TableName& source) {
  TableName name = dialect.target_name_of(source);
  const std::size_t stem_bytes = dialect.kind().has_names_in_files ? kStemBytesInFiles : kStemBytes;
  if (is_reserved_database(dialect, name.database)) {
    name.database = with_hash('_' + name.database, name.database, stem_bytes);
    if (!is_reserved_table(dialect, name) && name.table == source.table) return name;
  }
  name.table = with_hash(source.database + '_' + source.table, source.quoted(), stem_bytes);
  if (has_reserved_table_part(dialect, name.table)) name.table.insert(0, "_");
  return name;
}

bool is_reserved_column(const Dialect& dialect, const std::string& target_name) {
  // Queries give their results such names, which would hide the column.
  constexpr std::string_view kAlias = "rowcast_";
  const bool is_alias = target_name.starts_with(kAlias) &&
                        target_name.find_first_not_of("0123456789", kAlias.size()) == std::string::npos;
  const DialectKind& kind = dialect.kind();
  return is_alias || is_too_long_for_file(dialect, target_name, kBytesBesideColumn) ||
         std::ranges::count(kind.own_columns, target_name) > 0 ||
         is_among(kind.reserved_columns, target_name);
}

// The name must not start as a reserved one does: InnoDB takes DB_ROW_ID_x for its own column, and crashes.
std::string second_column_name(const std::string& source) {
  return with_hash('_' + source, fold_case(source), kStemBytes);
}

}  // namespace rowcast::sql
