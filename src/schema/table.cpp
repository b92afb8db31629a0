#include "rowcast/schema/table.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowcast {

std::vector<std::size_t> Column::doubtful_labels() const {
  std::vector<std::size_t> indexes;
  if (charset != nullptr && charset->max_char_bytes() < 4 && !charset->is_binary()) return indexes;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i].find('?') != std::string::npos) indexes.push_back(i);
  }
  return indexes;
}

bool Table::has_unconfirmed_labels() const {
  return std::ranges::any_of(columns,
                             [](const Column& column) { return !column.unconfirmed_labels.empty(); });
}

std::string quote_identifier(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

std::string TableName::quoted() const {
  if (table.empty()) return quote_identifier(database);
  return quote_identifier(database) + '.' + quote_identifier(table);
}

std::optional<std::size_t> Table::find_column(std::string_view column_name) const {
  const auto column = std::ranges::find(columns, column_name, &Column::name);
  return column == columns.end() ? std::nullopt : std::optional<std::size_t>(column - columns.begin());
}

std::optional<std::size_t> Table::find_column_in_any_case(std::string_view column_name) const {
  if (const auto exact = find_column(column_name)) return exact;
  const auto column = std::ranges::find(columns, fold_case(column_name),
                                        [](const Column& each) { return fold_case(each.name); });
  return column == columns.end() ? std::nullopt : std::optional<std::size_t>(column - columns.begin());
}

std::vector<std::size_t> Table::columns_of(const Key& key) const {
  std::vector<std::size_t> indexes;
  for (const std::string& part : key.columns) {
    if (const auto column = find_column(part)) indexes.push_back(*column);
  }
  return indexes;
}

std::vector<std::size_t> Table::primary_key() const {
  const auto key = std::ranges::find(keys, KeyKind::kPrimary, &Key::kind);
  return key == keys.end() ? std::vector<std::size_t>() : columns_of(*key);
}

std::vector<std::size_t> Table::row_key() const {
  std::vector<std::size_t> indexes = primary_key();
  for (auto key = keys.begin(); indexes.empty() && key != keys.end(); ++key) {
    if (key->kind != KeyKind::kUnique || key->expressions > 0) continue;
    indexes = columns_of(*key);
    if (std::ranges::any_of(indexes, [&](std::size_t i) { return columns[i].nullable; })) indexes.clear();
  }
  return indexes;
}

bool Table::has_implicit_period() const {
  return system_versioned && std::ranges::all_of(columns, [](const Column& column) {
           return column.period_role == PeriodRole::kNone;
         });
}

std::size_t Table::hidden_key_columns() const {
  std::size_t count = 0;
  for (const Key& key : keys) count += key.hidden_columns;
  return count;
}

std::string quote_string(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return quoted + '\'';
}

bool is_server_database(std::string_view name) {
  constexpr std::string_view kNames[] = {"mysql",
                                         "sys",
                                         "information_schema",
                                         "performance_schema",
                                         "ndbinfo",
                                         "mysql_innodb_cluster_metadata",
                                         "mysql_innodb_cluster_metadata_previous",
                                         "mysql_rest_service_metadata"};
  return std::ranges::count(kNames, name) > 0;
}

std::string type_text(const Column& column) {
  std::vector<std::string> arguments;
  std::ranges::transform(column.labels, std::back_inserter(arguments), quote_string);
  if (column.length) arguments.push_back(std::to_string(*column.length));
  if (column.scale && (column.length || *column.scale > 0))
    arguments.push_back(std::to_string(*column.scale));
  std::string text(type_name(column.type));
  if (!arguments.empty()) text += fmt::format("({})", fmt::join(arguments, ","));
  return text + (column.is_unsigned ? " unsigned" : "") + (column.zerofill ? " zerofill" : "");
}

}  // namespace rowcast
