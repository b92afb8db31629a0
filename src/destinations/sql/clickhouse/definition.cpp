#include "definition.h"

#include <fmt/format.h>

#include "../indexes/index_editor.h"
#include "versions.h"

namespace rowcast::sql {
namespace {

bool starts_clause(const SqlToken& token) {
  constexpr std::string_view kWords[] = {"ENGINE", "PARTITION", "PRIMARY",  "ORDER",
                                         "SAMPLE", "TTL",       "SETTINGS", "COMMENT"};
  return token.depth == 0 && std::ranges::count(kWords, token.text) > 0;
}

bool gives_order(SqlTokens clause) { return clause[0].is("ORDER") || clause[0].is("PRIMARY"); }
bool has_expression(SqlTokens clause) { return !clause[0].is("SETTINGS") && !clause[0].is("COMMENT"); }

// Returns the type in a column's definition, and what follows it.
std::pair<SqlTokens, SqlTokens> split_clickhouse_column(SqlTokens column) {
  std::size_t end = 2;
  if (end < column.size() && column[end].is("(")) {
    while (column[++end].depth > column[0].depth) continue;
    ++end;
  }
  return {column.subspan(1, end - 1), column.subspan(end)};
}

// An index begins with the word INDEX and its name, and ends with TYPE and what that takes.
bool is_index_on(SqlTokens element, const std::string& column) {
  if (!element[0].is("INDEX")) return false;
  const auto type = std::ranges::find(element, "TYPE", &SqlToken::text);
  return mentions(SqlTokens(element.begin() + 2, type), column);
}

}  // namespace

ClickhouseDefinition::ClickhouseDefinition(Dialect& dialect, const TableName& table)
    : dialect_(dialect),
      sql_(dialect.query("SHOW CREATE TABLE " + dialect.qualified(table)).at(0).at(0).value_or("")),
      tokens_(tokens_of(sql_, Quoting::kBackslashes)) {
  const std::size_t count =
      dialect
          .query(fmt::format("SELECT 1 FROM system.columns WHERE database = {} AND table = {}",
                             dialect.literal({Value::Kind::kText, table.database}),
                             dialect.literal({Value::Kind::kText, table.table})))
          .size();
  const TableText text(tokens_);
  for (const SqlTokens element : text.elements)
    (columns_.size() < count ? columns_ : other_elements_).push_back(element);
  for (auto first = text.tail.begin(); first != text.tail.end();) {
    const auto end = std::find_if(first + 1, text.tail.end(), starts_clause);
    clauses_.emplace_back(std::exchange(first, end), end);
  }
}

std::vector<DeclaredColumn> ClickhouseDefinition::stored_columns() const {
  std::vector<DeclaredColumn> columns;
  for (const SqlTokens column : columns_) {
    const auto [type, rest] = split_clickhouse_column(column);
    if (rest.empty() || !(rest[0].is("MATERIALIZED") || rest[0].is("ALIAS") || rest[0].is("EPHEMERAL")))
      columns.push_back({column[0].name, text_of(type)});
  }
  return columns;
}

bool ClickhouseDefinition::relies_on(const std::string& column) const {
  const auto in_column = [&](SqlTokens other) {
    const SqlTokens rest = split_clickhouse_column(other).second;
    return other[0].name != column && !rest.empty() && mentions(rest.subspan(1), column);
  };
  const auto in_element = [&](SqlTokens element) {
    return !element[0].is("INDEX") && mentions(element.subspan(2), column);
  };
  const auto in_clause = [&](SqlTokens clause) {
    return has_expression(clause) && !gives_order(clause) && mentions(clause.subspan(2), column);
  };
  const auto in_ttl = [&](SqlTokens clause) {
    return clause[0].is("TTL") && mentions(clause.subspan(1), column);
  };
  return std::ranges::any_of(columns_, in_column) || std::ranges::any_of(other_elements_, in_element) ||
         std::ranges::any_of(clauses_, in_clause) || std::ranges::any_of(clauses_, in_ttl);
}

std::vector<std::string> ClickhouseDefinition::indexes_on(const std::string& column) const {
  std::vector<std::string> names;
  for (const SqlTokens element : other_elements_) {
    if (is_index_on(element, column)) names.push_back(element[1].name);
  }
  return names;
}

bool ClickhouseDefinition::has_replicas() const {
  const std::string engine = text_of(clauses_.at(0));
  return engine.starts_with("ENGINE = Replicated");
}

std::string ClickhouseDefinition::renamed(SqlTokens tokens, const TableEdit& edit) const {
  std::string text;
  for (const SqlToken& token : tokens) {
    const bool is_last = &token == &tokens.back();
    const SqlToken& next = is_last ? token : (&token)[1];
    const ColumnEdit* const column = token.name.empty() || next.is("(") ? nullptr : edit.edit_of(token.name);
    text += column != nullptr ? dialect_.quote(column->name) : std::string(token.text);
    if (!is_last) text.append(token.text.data() + token.text.size(), next.text.data());
  }
  return text;
}

std::string ClickhouseDefinition::edited_clauses(const TableEdit& edit) const {
  std::vector<std::string> key;
  for (const std::string& name : edit.key()) key.push_back(dialect_.quote(name));
  if (key.empty()) key.emplace_back(kVersionColumn);
  std::vector<std::string> clauses;
  for (const SqlTokens clause : clauses_) {
    if (edit.key_change != KeyChange::kNone && (gives_order(clause) || clause[0].is("SAMPLE"))) {
      if (clause[0].is("ORDER")) clauses.push_back(fmt::format("ORDER BY ({})", fmt::join(key, ", ")));
    } else {
      clauses.push_back(has_expression(clause)
                            ? fmt::format("{} {}", clause[0].text, renamed(clause.subspan(1), edit))
                            : text_of(clause));
    }
  }
  return fmt::format("{}", fmt::join(clauses, " "));
}

std::string ClickhouseDefinition::create_edited(const TableEdit& edit, const TableName& name) const {
  std::vector<std::string> elements;
  for (const SqlTokens column : columns_) {
    if (edit.drops(column[0].name)) continue;
    const auto [type, rest] = split_clickhouse_column(column);
    const ColumnEdit* const change = edit.edit_of(column[0].name);
    const bool is_retyped = change != nullptr && change->is_retyped();
    // A default or a codec need not suit the new type.
    const SqlTokens kept(
        is_retyped ? std::ranges::find_if(
                         rest, [](const SqlToken& token) { return token.is("COMMENT") || token.is("TTL"); })
                   : rest.begin(),
        rest.end());
    elements.push_back(fmt::format("{} {} {}",
                                   dialect_.quote(change != nullptr ? change->name : column[0].name),
                                   is_retyped ? change->type : text_of(type), renamed(kept, edit)));
  }
  for (const ColumnEdit& column : edit.columns) {
    if (column.is_new()) elements.push_back(dialect_.quote(column.name) + ' ' + column.type);
  }
  for (const SqlTokens element : other_elements_) {
    // An index of rowcast's own need not suit a new type.
    const auto outdates = [&](const ColumnEdit& column) {
      return column.is_retyped() && is_index_on(element, column.from) &&
             element[1].name.starts_with(kOwnIndexPrefix);
    };
    if (std::ranges::none_of(edit.columns, outdates) &&
        std::ranges::none_of(edit.dropped,
                             [&](const std::string& each) { return is_index_on(element, each); }))
      elements.push_back(text_of(element.first(2)) + ' ' + renamed(element.subspan(2), edit));
  }
  return fmt::format("CREATE TABLE {} ({}) {}", dialect_.qualified(name), fmt::join(elements, ", "),
                     edited_clauses(edit));
}

}  // namespace rowcast::sql
