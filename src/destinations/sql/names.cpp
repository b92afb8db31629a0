#include "names.h"

#include <fmt/format.h>

#include <algorithm>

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

// The result is short enough for every target. Copies keep it, so the hash, which is FNV-1a, must not change.
std::string with_hash(std::string stem, std::string_view hashed) {
  constexpr std::size_t kMostStemBytes = 48;
  std::uint32_t hash = 2166136261U;
  for (const char c : hashed) hash = (hash ^ static_cast<std::uint8_t>(c)) * 16777619U;
  std::size_t size = std::min(stem.size(), kMostStemBytes);
  while (size < stem.size() && (stem[size] & 0xC0) == 0x80) --size;
  stem.resize(size);
  return fmt::format("{}_{:08x}", stem, hash);
}

bool has_reserved_table_part(const Dialect& dialect, const std::string& table) {
  constexpr std::string_view kOwnTables[] = {"rowcast_checkpoint", "rowcast_moving", "rowcast_rebuilt"};
  return is_among(kOwnTables, table) || is_among(dialect.kind().reserved_tables, table);
}

}  // namespace

bool is_reserved_table(const Dialect& dialect, const TableName& target_name) {
  return is_among(dialect.kind().reserved_databases, target_name.database) ||
         has_reserved_table_part(dialect, target_name.table);
}

TableName second_table_name(const Dialect& dialect, const TableName& source) {
  TableName name = dialect.target_name_of(source);
  if (is_among(dialect.kind().reserved_databases, name.database)) {
    name.database = with_hash('_' + source.database, source.database);
    if (!has_reserved_table_part(dialect, name.table) && name.table == source.table) return name;
  }
  name.table = with_hash(source.database + '_' + source.table, source.quoted());
  if (has_reserved_table_part(dialect, name.table)) name.table.insert(0, "_");
  return name;
}

bool is_reserved_column(const Dialect& dialect, const std::string& target_name) {
  // Queries give their results such names, which would hide the column.
  constexpr std::string_view kAlias = "rowcast_";
  const bool is_alias = target_name.starts_with(kAlias) &&
                        target_name.find_first_not_of("0123456789", kAlias.size()) == std::string::npos;
  const DialectKind& kind = dialect.kind();
  return is_alias || std::ranges::count(kind.own_columns, target_name) > 0 ||
         is_among(kind.reserved_columns, target_name);
}

// The name must not start as a reserved one does: InnoDB takes DB_ROW_ID_x for its own column, and crashes.
std::string second_column_name(const std::string& source) {
  return with_hash('_' + source, fold_case(source));
}

}  // namespace rowcast::sql
