#pragma once
#include <string>
#include <string_view>

#include "rowcast/schema/statement.h"

namespace rowcast::test {

constexpr ServerVersion kMysql57{false, 50744};
constexpr ServerVersion kMysql84{false, 80402};
constexpr ServerVersion kMariadb{true, 101106};

inline StatementContext context_for(ServerVersion server = kMysql84, std::uint64_t sql_mode = 0,
                                    std::string_view client = "utf8mb4") {
  return {server, "d", sql_mode, Charset::named(client), &Charset::utf8mb4(), true};
}

// `database`.`table` without the quotes.
inline std::string plain(const TableName& name) {
  return name.database + (name.table.empty() ? "" : "." + name.table);
}

// Leaves out a latin1 charset, which is the default of the tests' database.
inline std::string sketch(const Column& column) {
  std::string text = column.name + ' ' + std::string(type_name(column.type));
  if (column.length || column.scale.value_or(0) != 0) {
    text += '(' + (column.length ? std::to_string(*column.length) : "");
    text += (column.scale ? ',' + std::to_string(*column.scale) : "") + ')';
  }
  for (const std::string& label : column.labels) text += '[' + label + ']';
  if (column.charset != nullptr && column.charset->name() != "latin1")
    text.append(" ").append(column.charset->name());
  for (const auto& [set, word] : {std::pair{column.is_unsigned, " unsigned"},
                                  {column.zerofill, " zerofill"},
                                  {!column.nullable, " required"},
                                  {column.auto_increment, " auto"},
                                  {column.generated, " generated"},
                                  {column.invisible, " invisible"},
                                  {column.compressed, " compressed"},
                                  {column.boolean, " boolean"}}) {
    if (set) text += word;
  }
  if (column.default_kind == DefaultKind::kLiteral) text += " ='" + column.default_text + "'";
  if (column.default_kind == DefaultKind::kExpression) text += " =" + column.default_text;
  if (column.default_kind == DefaultKind::kCurrentTimestamp) text += " =now";
  return text;
}

// A table in one line: its columns, then its keys, then what only the binlog shows.
inline std::string sketch(const std::shared_ptr<const Table>& table) {
  if (!table) return "unknown";
  std::string text;
  for (const Column& column : table->columns) text += (text.empty() ? "" : ", ") + sketch(column);
  for (const Key& key : table->keys) {
    text += (key.kind == KeyKind::kUnique ? "; unique " : "; ") + key.name + ':';
    for (const std::string& part : key.columns) text += ' ' + part;
  }
  if (table->has_implicit_period()) text += "; implicit period";
  if (table->hidden_key_columns() != 0) text += "; hidden " + std::to_string(table->hidden_key_columns());
  return text;
}

// A schema with the latin1 database `d`, which is the current one.
struct Session {
  explicit Session(StatementContext session = context_for(), int lower_case_table_names = 0)
      : context(std::move(session)), schema(lower_case_table_names) {
    schema.put(Database{"d", Charset::named("latin1"), "latin1_swedish_ci"});
  }

  // Takes statements with "; " between them, and returns the outcome of the last.
  DdlOutcome run(std::string_view statements) {
    for (;;) {
      const std::size_t end = statements.find("; ");
      DdlOutcome outcome = apply(parse_statement(statements.substr(0, end), context), schema);
      if (end == std::string_view::npos) return outcome;
      statements.remove_prefix(end + 2);
    }
  }

  [[nodiscard]] std::string table(const std::string& name = "t") const {
    return sketch(schema.find({"d", name}));
  }

  StatementContext context;
  Schema schema;
};

}  // namespace rowcast::test
