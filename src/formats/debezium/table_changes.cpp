#include <fmt/format.h>

#include "field_writer.h"
#include "message_writer.h"

namespace rowcast::debezium {
namespace {

std::string text_or_null(std::optional<std::string_view> text) { return text ? in_quotes(*text) : "null"; }

std::string charset_text(const Charset* charset) {
  return charset == nullptr || charset->is_binary() ? "null" : in_quotes(charset->name());
}

std::string default_expression(const Column& column) {
  if (column.default_kind == DefaultKind::kLiteral) return in_quotes(column.default_text);
  const bool is_epoch = column.default_kind == DefaultKind::kCurrentTimestamp &&
                        !(column.type == ColumnType::kTimestamp && column.nullable);
  return text_or_null(is_epoch ? std::optional("1970-01-01 00:00:00") : std::nullopt);
}

std::string column_text(const Column& column, std::size_t position) {
  const JdbcType type = jdbc_type(column);
  std::vector<std::string> labels;
  for (const std::string& label : column.labels) labels.push_back(in_quotes(quote_string(label)));
  return fmt::format(
      R"({{"name":{0},"jdbcType":{1},"nativeType":null,"typeName":"{2}","typeExpression":"{2}","charsetName":{3},)"
      R"("length":{4},"scale":{5},"position":{6},"optional":{7},"autoIncremented":{8},"generated":{8},"comment":null,)"
      R"("defaultValueExpression":{9},"enumValues":{10}}})",
      in_quotes(column.name), type.code, type.name, charset_text(column.charset), number_or_null(type.length),
      number_or_null(type.scale), position, column.nullable, column.auto_increment || column.on_update,
      default_expression(column), labels.empty() ? "null" : fmt::format("[{}]", fmt::join(labels, ",")));
}

std::string table_text(const Table* table) {
  if (table == nullptr) return "null";
  std::vector<std::string> key;
  for (const std::size_t column : table->row_key()) key.push_back(in_quotes(table->columns[column].name));
  std::vector<std::string> columns;
  for (const Column& column : table->columns) columns.push_back(column_text(column, columns.size() + 1));
  return fmt::format(
      R"({{"defaultCharsetName":{},"primaryKeyColumnNames":[{}],"columns":[{}],"comment":null}})",
      charset_text(table->charset), fmt::join(key, ","), fmt::join(columns, ","));
}

}  // namespace

std::string table_changes(const DdlChange& change) {
  using enum DdlChange::Kind;
  if (change.kind < kTableCreate || change.kind > kTableDrop) return "[]";
  return fmt::format(R"([{{"type":"{}","id":{},"table":{}}}])",
                     change.kind == kTableCreate  ? "CREATE"
                     : change.kind == kTableAlter ? "ALTER"
                                                  : "DROP",
                     in_quotes(fmt::format(R"("{}"."{}")", change.new_name.database, change.new_name.table)),
                     table_text(change.after.get()));
}

}  // namespace rowcast::debezium
