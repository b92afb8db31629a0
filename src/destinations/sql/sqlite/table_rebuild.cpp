#include "table_rebuild.h"

#include <fmt/format.h>

#include <algorithm>

#include "../migrations/sql_tokens.h"
#include "definition_text.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

bool has_word(SqlTokens tokens, std::string_view word) {
  return std::ranges::any_of(tokens, [&](const SqlToken& token) { return token.is(word); });
}

// SQLite lets even a column of the primary key be NULL unless it says otherwise.
bool is_not_null(SqlTokens column) {
  return std::ranges::adjacent_find(column, [](const SqlToken& first, const SqlToken& second) {
           return first.depth == 1 && first.is("NOT") && second.is("NULL");
         }) != column.end();
}

class RuleRebuild {
 public:
  RuleRebuild(Dialect& dialect, const TableRules& rules)
      : dialect_(dialect),
        rules_(rules),
        target_(*rules.target),
        name_(dialect.literal({Value::Kind::kText, target_.name.table})),
        objects_(
            dialect.query(fmt::format("SELECT sql FROM sqlite_master WHERE tbl_name = {} COLLATE NOCASE AND "
                                      "sql IS NOT NULL ORDER BY type <> 'table', rowid",
                                      name_))),
        stored_(objects_.at(0).at(0).value_or("")),
        tokens_(tokens_of(stored_, Quoting::kDoubledQuotes)),
        definition_(tokens_) {
    const auto counted =
        std::ranges::find_if(rules.columns, [](const ColumnRule& rule) { return rule.next_id.has_value(); });
    counter_ = counted == rules.columns.end() ? nullptr : &*counted;
    adds_counter_ = counter_ != nullptr && !has_word(tokens_, "AUTOINCREMENT");
  }

  std::vector<std::string> statements(const std::map<std::string, std::string>& constraints) {
    const std::vector<std::string> columns = names_of_columns();
    std::vector<std::string> elements;
    for (std::size_t i = 0; i < columns.size(); ++i)
      elements.push_back(column(columns[i], definition_.elements.at(i)));
    for (const SqlTokens element : std::span(definition_.elements).subspan(columns.size())) {
      if (!adds_counter_ || !has_word(element, "PRIMARY")) elements.push_back(text_of(element));
    }
    if (adds_counter_) keep_old_key(elements);
    for (const auto& [name, clause] : constraints) {
      if (std::ranges::count(tokens_, name, &SqlToken::name) > 0) continue;
      elements.push_back(clause);
      is_changed_ = true;
    }
    std::vector<std::string> all =
        is_changed_ || adds_counter_ ? replacement(elements) : std::vector<std::string>();
    set_counter(all);
    return all;
  }

 private:
  // The description of a table may leave columns out.
  std::vector<std::string> names_of_columns() {
    std::vector<std::string> names;
    for (const auto& row : dialect_.query(fmt::format("SELECT name FROM pragma_table_xinfo({})", name_)))
      names.push_back(row[0].value_or(""));
    return names;
  }

  std::string column(const std::string& name, SqlTokens element) {
    const auto rule = std::ranges::find(rules_.columns, name,
                                        [](const ColumnRule& each) { return each.column.target->name; });
    const std::size_t type_end = end_of_sqlite_type(element);
    const SqlTokens constraints = element.subspan(type_end);
    const bool is_generated = std::ranges::any_of(
        constraints, [](const SqlToken& token) { return token.depth == 1 && token.is("AS"); });
    const bool has_rule = rule != rules_.columns.end();
    if (!is_generated && (!has_rule || rule->generation.empty())) copied_.push_back(dialect_.quote(name));
    // Only a primary key of the type integer is numbered.
    if (adds_counter_ && has_rule && &*rule == counter_)
      return fmt::format("{} integer PRIMARY KEY AUTOINCREMENT {}", dialect_.quote(name),
                         without_primary_key(constraints));
    const std::string kept = adds_counter_
                                 ? text_of(element.first(type_end)) + ' ' + without_primary_key(constraints)
                                 : text_of(element);
    const std::string added =
        has_rule && !is_generated && &*rule != counter_ ? additions(*rule, element) : "";
    is_changed_ |= !added.empty();
    return std::string(trim(kept)) + added;
  }

  static std::string additions(const ColumnRule& rule, SqlTokens element) {
    const Column& target = *rule.column.target;
    const std::string value = rule.constant_default + rule.computed_default;
    std::string added;
    if (rule.is_in_key && !rule.keeps_case && rule.column.ignores_case() && !has_word(element, "COLLATE"))
      added += " COLLATE NOCASE";
    if (rule.is_required && !is_not_null(element)) added += " NOT NULL";
    if (!value.empty() && target.default_kind == DefaultKind::kNone)
      added += fmt::format(" DEFAULT ({})", value);
    if (!rule.generation.empty()) added += fmt::format(" GENERATED ALWAYS AS ({}) STORED", rule.generation);
    return added;
  }

  void keep_old_key(std::vector<std::string>& elements) const {
    std::vector<std::string> key;
    for (const std::size_t index : target_.primary_key())
      key.push_back(dialect_.quote(target_.columns[index].name));
    if (!key.empty() && key != std::vector{dialect_.quote(counter_->column.target->name)})
      elements.push_back(fmt::format("UNIQUE ({})", fmt::join(key, ", ")));
  }

  // A client may go on after an error. The rollback then leaves it no old table to drop.
  [[nodiscard]] std::vector<std::string> replacement(const std::vector<std::string>& elements) const {
    const std::string table = dialect_.qualified(target_.name);
    const std::string tail = text_of(definition_.tail);
    std::vector<std::string> statements = {
        fmt::format("ALTER TABLE {} RENAME TO rowcast_replaced", table),
        fmt::format("CREATE TABLE {} (\n  {}){}{}", table, fmt::join(elements, ",\n  "),
                    tail.empty() ? "" : " ", tail),
        fmt::format("INSERT OR ROLLBACK INTO {0} ({1}) SELECT {1} FROM rowcast_replaced", table,
                    fmt::join(copied_, ", ")),
        "DROP TABLE rowcast_replaced"};
    for (const auto& object : std::span(objects_).subspan(1)) statements.push_back(object[0].value_or(""));
    return statements;
  }

  // The counter never goes back, since an application may have drawn from it since an earlier run.
  void set_counter(std::vector<std::string>& statements) {
    if (counter_ == nullptr) return;
    std::int64_t present = 0;
    if (!adds_counter_) {
      for (const auto& row : dialect_.query("SELECT seq FROM sqlite_sequence WHERE name = " + name_))
        present = parse_integer<std::int64_t>(row[0].value_or("")).value_or(0);
    }
    const std::int64_t last = static_cast<std::int64_t>(counter_->next_id.value_or(1)) - 1;
    if (statements.empty() && present >= last) return;
    statements.push_back("DELETE FROM sqlite_sequence WHERE name = " + name_);
    statements.push_back(
        fmt::format("INSERT INTO sqlite_sequence SELECT {}, max({}, coalesce(max({}), 0)) FROM {}", name_,
                    std::max(present, last), dialect_.quote(counter_->column.target->name),
                    dialect_.qualified(target_.name)));
  }

  Dialect& dialect_;
  const TableRules& rules_;
  const Table& target_;
  std::string name_;  // It is a literal.
  Rows objects_;      // The table's own statement comes before those of its indexes and triggers.
  std::string stored_;
  std::vector<SqlToken> tokens_;
  TableText definition_;
  const ColumnRule* counter_ = nullptr;
  bool adds_counter_ = false;
  bool is_changed_ = false;
  std::vector<std::string> copied_;
};

}  // namespace

std::vector<std::string> rebuild_with_rules(Dialect& dialect, const TableRules& rules,
                                            const std::map<std::string, std::string>& constraints) {
  return RuleRebuild(dialect, rules).statements(constraints);
}

}  // namespace rowcast::sql
