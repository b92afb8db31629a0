#include "rowcast/destinations/sql/dialect.h"

#include <fmt/format.h>

#include "history/kept_columns.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/key_text.h"
#include "rowcast/formats/json_syntax.h"
#include "rowcast/row/json_string.h"
#include "rowcast/row/value_text.h"
#include "rows/conversion.h"
#include "tables/describing.h"

namespace rowcast::sql {

std::unique_ptr<Dialect> connect(const Url& url) { return url.dialect->connect(url); }

std::string KeyValues::condition() const {
  std::vector<std::string> tests;
  for (const std::string& column : columns) tests.push_back(column + " = " + literals[tests.size()]);
  return fmt::format("({})", fmt::join(tests, " AND "));
}

std::string all_of(std::span<const std::string> tests) {
  constexpr std::size_t kGroupSize = 64;
  if (tests.size() <= kGroupSize)
    return tests.empty() ? "1 = 1" : fmt::format("{}", fmt::join(tests, " AND "));
  std::vector<std::string> groups;
  for (std::size_t start = 0; start < tests.size(); start += kGroupSize)
    groups.push_back('(' + all_of(tests.subspan(start, std::min(kGroupSize, tests.size() - start))) + ')');
  return all_of(groups);
}

Column sized_column(std::string_view type, std::string& name) {
  Column column;
  const std::size_t open = type.find('(');
  const std::size_t close = type.find(')', open);
  name = to_ascii_lower(trim(type.substr(0, open)));
  if (close == std::string_view::npos) return column;
  name += to_ascii_lower(type.substr(close + 1));
  const std::vector<std::string_view> numbers = split_list(type.substr(open + 1, close - open - 1), ',');
  if (!numbers.empty()) column.length = parse_integer<std::uint32_t>(numbers[0]);
  if (numbers.size() > 1) column.scale = parse_integer<std::uint8_t>(numbers[1]);
  return column;
}

void add_key_column(Table& table, const std::string& column) {
  if (table.keys.empty()) table.keys.push_back({.name = "PRIMARY", .kind = KeyKind::kPrimary});
  table.keys[0].columns.push_back(column);
}

std::string Dialect::quote(std::string_view name) const {
  std::string quoted = "\"";
  for (const char c : name) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string Dialect::qualified(const TableName& target_name) const {
  return target_name.database.empty() ? quote(target_name.table)
                                      : quote(target_name.database) + '.' + quote(target_name.table);
}

namespace {

Value value_of_cell(const ColumnPlan& column, const Cell& cell, const Column& target, Buffer& scratch) {
  using enum Value::Kind;
  if (cell.state != Cell::State::kValue || (column.encoding == Encoding::kGeometry && cell.size == 0))
    return {};
  // Adding a NOT NULL column leaves empty vectors, which no statement can write.
  if (target.type == ColumnType::kVector && cell.size == 0) return {};
  scratch.reset(kKeptScratchBytes);
  if (column.encoding == Encoding::kFloat || column.encoding == Encoding::kDouble) {
    const bool is_exact_float = column.encoding == Encoding::kFloat && target.type == ColumnType::kFloat;
    scratch.end_at(fmt::format_to(scratch.room(kMaxShortText), "{}",
                                  is_exact_float ? double{load<float>(cell.data)} : read_real(column, cell)));
    return {kReal, scratch.text()};
  }
  if (column.encoding == Encoding::kGeometry && !is_binary_type(target.type)) {
    if (const auto srid = load<std::uint32_t>(cell.data); srid != 0)
      scratch.append(fmt::format("SRID={};", srid));
    append_value_text(column, cell, scratch);
    return {kText, scratch.text()};
  }
  if (column.encoding == Encoding::kVector && !is_binary_type(target.type)) {
    append_value_text(column, cell, scratch);
    return {kText, scratch.text()};
  }
  append_plain_value(column, cell, scratch);
  if (column.encoding <= Encoding::kDecimal) return {kNumber, scratch.text()};
  if (column.encoding <= Encoding::kMariadbTimestamp) return {kTemporal, scratch.text()};
  if (column.encoding != Encoding::kBinaryJson && column.encoding != Encoding::kTextJson)
    return {is_binary_encoding(column.encoding) ? kBytes : kText, scratch.text()};
  // MariaDB's JSON is text, which need not be valid.
  if (std::string_view rest = scratch.text();
      column.encoding == Encoding::kTextJson && (take_json_value(rest).empty() || !rest.empty())) {
    const std::string wrapped = json_string(scratch.text(), {});
    scratch.clear();
    scratch.append(wrapped);
  }
  return {kJson, scratch.text()};
}

}  // namespace

Value Dialect::stored(const ColumnPlan& column, const Cell& cell, const Column& target,
                      Buffer& scratch) const {
  Value value = value_of_cell(column, cell, target, scratch);
  if (!target.nullable && value.kind == Value::Kind::kText && is_text_or_bytes(target.type)) {
    keep_key_distinct(column, cell, is_text(target.type) ? target.charset : nullptr, scratch);
    value.text = scratch.text();
  }
  return value.kind != Value::Kind::kNull && may_need_conversion(column.column->type, target.type)
             ? converted_value(value, *column.column, target, scratch)
             : value;
}

std::string Dialect::column_type(const Column& column, ColumnRole role) const {
  return types().declaration(types().chosen_type(column, role), role);
}

Column Dialect::shape_of(const Column& column, ColumnRole role) const {
  Column shape = types().described(types().chosen_type(column, role));
  shape.nullable = role == ColumnRole::kValue;
  return shape;
}

std::string Dialect::current_rows(const TargetTable& target) const {
  if (target.keep != Keep::kCurrent)
    return latest_versions(*this, target) + " AND " + is_not_deleted(*this, target.keep);
  return plain_rows(target.shape) + (target.shard ? " AND " + target.shard->condition : "");
}

std::string Dialect::literal(const Value& value, const Column& target) const {
  if (value.kind != Value::Kind::kNull && !types().holds(value, target)) {
    throw UnfitValue(
        "the column {} is {} in the copy, which cannot hold \"{:.60}\"; give it a wider type there",
        quote(target.name), target.target_type, printable(value.text));
  }
  Buffer out;
  append_literal(value, target, out);
  return std::string(out.text());
}

void Dialect::append_standard_string(std::string_view text, Buffer& out) {
  char* at = out.room(2 * text.size() + 2);
  *at++ = '\'';
  for (const char c : text) {
    if (c == '\'') *at++ = c;
    *at++ = c;
  }
  *at++ = '\'';
  out.end_at(at);
}

void Dialect::append_escaped_string(std::string_view text, Buffer& out) {
  char* at = out.room(2 * text.size() + 2);
  *at++ = '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\' || c == '\0') *at++ = '\\';
    *at++ = c == '\0' ? '0' : c;
  }
  *at++ = '\'';
  out.end_at(at);
}

std::string Dialect::column_list(const Table& source) const {
  const std::vector<std::size_t> key = source.primary_key();
  std::vector<std::string> columns;
  for (const Column& column : source.columns) {
    columns.push_back(quote(column_name(column.name)) + ' ' +
                      column_type(column, std::ranges::count(key, columns.size()) > 0 ? ColumnRole::kKey
                                                                                      : ColumnRole::kValue));
  }
  return fmt::format("{}", fmt::join(columns, ", "));
}

std::string Dialect::key_list(const Table& source) const {
  std::vector<std::string> key;
  for (const std::size_t column : source.primary_key()) {
    const std::vector<std::uint32_t>& prefixes = source.keys.front().prefixes;
    key.push_back(key_part(source.columns[column], prefixes.empty() ? 0 : prefixes[key.size()]));
  }
  return fmt::format("{}", fmt::join(key, ", "));
}

std::string Dialect::create_table(const TableName& target_name, const Table& source) const {
  const std::string key = key_list(source);
  return fmt::format("CREATE TABLE IF NOT EXISTS {} ({}{})", qualified(target_name), column_list(source),
                     key.empty() ? "" : fmt::format(", PRIMARY KEY ({})", key));
}

std::vector<std::string> Dialect::rename_table(const TableName& from, const TableName& to) const {
  return {fmt::format("RENAME TABLE {} TO {}", qualified(from), qualified(to))};
}

std::vector<std::string> Dialect::add_column(const TableName& target_name, const Column& column,
                                             const std::string& fill) const {
  const std::string name = quote(column_name(column.name));
  std::vector<std::string> steps = {fmt::format("ALTER TABLE {} ADD COLUMN {} {}", qualified(target_name),
                                                name, column_type(column, ColumnRole::kValue))};
  if (fill != "NULL")
    steps.push_back(fmt::format("UPDATE {} SET {} = {}", qualified(target_name), name, fill));
  return steps;
}

}  // namespace rowcast::sql
