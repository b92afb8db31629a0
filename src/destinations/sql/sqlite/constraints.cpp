#include "constraints.h"

#include <fmt/format.h>

#include <algorithm>

#include "functions.h"
#include "rowcast/base/text.h"
#include "table_rebuild.h"

namespace rowcast::sql {
namespace {

class SqliteConstraints final : public ConstraintWriter {
 public:
  // With these settings, renaming a table leaves alone the views and the foreign keys that name it.
  explicit SqliteConstraints(Dialect& dialect)
      : ConstraintWriter(dialect,
                         {.session_setup = {"PRAGMA foreign_keys = OFF", "PRAGMA legacy_alter_table = ON"},
                          .client = "sqlite3 -bail",
                          .generates_keys = false}) {}

  std::optional<std::string> condition(const Expression& expression, Columns columns) override {
    const auto term = translate_condition(expression, sqlite_functions(), terms_of(columns));
    return term ? std::optional(term->sql) : std::nullopt;
  }

  std::optional<std::string> key_expression(const Expression& expression, Columns columns) override {
    const auto term = translate_value(expression, nullptr, sqlite_functions(), terms_of(columns));
    if (!term) return std::nullopt;
    return fmt::format("({}){}", term->sql, term->ignores_case ? " COLLATE NOCASE" : "");
  }

  // Decimals and times are text, in the form that the copy's rows have.
  std::optional<std::string> value(const Expression& expression, Use use, const ColumnPair& destination,
                                   Columns columns) override {
    constexpr std::uint32_t kExactDigits = 15;
    const Column& source = *destination.source;
    const int scale = source.scale.value_or(0);
    const auto term = translate_value(expression, &source, sqlite_functions(),
                                      terms_of(use == Use::kDefault ? Columns() : columns));
    if (!term || (source.type == ColumnType::kDecimal && !term->literal && source.length > kExactDigits))
      return std::nullopt;
    if (source.type == ColumnType::kDecimal)
      return fmt::format("CASE WHEN {0} IS NOT NULL THEN printf('%.{1}f', {0}) END", term->sql, scale);
    const bool is_moment = source.type == ColumnType::kDateTime || source.type == ColumnType::kTimestamp;
    if (!is_moment || (scale == 0 && term->sql == "CURRENT_TIMESTAMP")) return term->sql;
    return fmt::format("substr({0} || substr('0000-00-00 00:00:00.000000', length({0}) + 1), 1, {1})",
                       term->sql, scale == 0 ? 19 : 20 + scale);
  }

  [[nodiscard]] std::string differs_from(const Column& target, const std::string& generation) const override {
    return fmt::format("{} IS NOT ({})", dialect_.quote(target.name), generation);
  }

  std::string in_unique_key(const KeyPart& part) override {
    std::string value = dialect_.quote(part.column.target->name);
    if (part.prefix > 0) value = fmt::format("substr({}, 1, {})", value, part.prefix);
    return part.column.ignores_case() ? value + " COLLATE NOCASE" : value;
  }

  // The column has to become the table's primary key.
  std::string obstacle_to_ids(const Table& target, const Column& column, std::uint64_t next_id) override {
    const std::string name = dialect_.quote(column.name);
    const Rows rows = dialect_.query(fmt::format(
        "SELECT count(*) > count(DISTINCT {0}), count(*) > total(typeof({0}) = 'integer' AND {0} < {1}), "
        "(SELECT wr FROM pragma_table_list({2})) FROM {3}",
        name, INT64_MAX, text(target.name.table), dialect_.qualified(target.name)));
    if (rows.at(0).at(0) == "1") return "SQLite numbers only a column whose values are unique";
    if (rows[0].at(1) == "1" || next_id > INT64_MAX) return "SQLite numbers only integers of up to 63 bits";
    return rows[0].at(2) == "1" ? "the table is WITHOUT ROWID" : "";
  }

  Steps table_steps(const TableRules& rules) override {
    std::map<std::string, std::string> constraints;
    for (const CheckRule& check : rules.checks) constraints[check.name] = clause_of(check);
    for (const ForeignKeyRule& key : rules.foreign_keys) constraints[key.name] = clause_of(key);
    Steps steps;
    if (std::vector<std::string> rebuild = rebuild_with_rules(dialect_, rules, constraints); !rebuild.empty())
      steps.push_back({"the counter, the defaults and the constraints", std::move(rebuild),
                       ConstraintStep::Need::kEssential});
    const std::vector<std::string> present = names_from(fmt::format(
        "SELECT name FROM sqlite_master WHERE tbl_name = {} COLLATE NOCASE", text(rules.target->name.table)));
    for (const UniqueRule& key : rules.unique_keys) {
      const bool is_plain = key.has_whole_columns() && !key.ignores_case();
      if (std::ranges::count(present, key.name) == 0 &&
          !(is_plain && !indexes_on(rules, key, R"("unique")").empty()))
        steps.push_back({subject_of(key), unique_key(rules, key)});
    }
    for (const ColumnRule& rule : rules.columns) {
      if (!rule.on_update.empty() && std::ranges::count(present, rule.name + "_on_update") == 0)
        steps.push_back(
            {"the ON UPDATE of " + quote_identifier(rule.column.source->name), {on_update(rules, rule)}});
    }
    return steps;
  }

  // They are a part of the table's definition.
  Steps foreign_key_steps(const TableRules& /*rules*/) override { return {}; }

 private:
  // Other clients lack the function with which rowcast reads a real number.
  [[nodiscard]] std::string constant(const Value& value, const Column& target) const override {
    return value.kind == Value::Kind::kReal ? std::string(value.text) : dialect_.literal(value, target);
  }

  [[nodiscard]] ColumnTerms terms_of(Columns columns) const {
    return [this, columns](const std::string& name) -> std::optional<Term> {
      const ColumnPair* const column = find_plain_column(columns, name);
      if (column == nullptr) return std::nullopt;
      Term term = column_term(*column->source, dialect_.quote(column->target->name));
      if (term.sort == Sort::kDecimal) term.sql = fmt::format("CAST({} AS real)", term.sql);
      return term;
    };
  }

  // Returns the indexes on all rows of the key's columns that meet a condition on pragma_index_list.
  std::vector<std::string> indexes_on(const TableRules& rules, const UniqueRule& key,
                                      std::string_view condition) {
    std::vector<std::string> indexes =
        names_from(fmt::format("SELECT name FROM pragma_index_list({}) WHERE NOT partial AND {}",
                               text(rules.target->name.table), condition));
    std::erase_if(indexes, [&](const std::string& index) {
      return names_from(fmt::format("SELECT name FROM pragma_index_info({}) ORDER BY seqno", text(index))) !=
             key.columns();
    });
    return indexes;
  }

  std::vector<std::string> unique_key(const TableRules& rules, const UniqueRule& key) {
    std::vector<std::string> parts;
    for (const KeyPart& part : key.parts) parts.push_back(in_unique_key(part));
    parts.insert(parts.end(), key.expressions.begin(), key.expressions.end());
    std::vector<std::string> statements = {
        fmt::format("CREATE UNIQUE INDEX {} ON {} ({})", dialect_.quote(key.name),
                    dialect_.qualified(rules.target->name), fmt::join(parts, ", "))};
    if (!key.has_whole_columns()) return statements;
    // The copy's own plain index on these columns is of no more use.
    for (const std::string& index : indexes_on(rules, key, "name GLOB 'rowcast_*'"))
      statements.push_back("DROP INDEX " + dialect_.quote(index));
    return statements;
  }

  // A column of the table may have taken any one of the three names of its rowid.
  static std::string_view rowid_of(const Table& target) {
    for (const std::string_view name : {"_rowid_", "rowid"}) {
      if (!target.find_column_in_any_case(name)) return name;
    }
    return "oid";
  }

  // The trigger watches only the columns without ON UPDATE, so that its own UPDATE does not fire it.
  [[nodiscard]] std::string on_update(const TableRules& rules, const ColumnRule& rule) const {
    std::vector<std::string> olds;
    std::vector<std::string> news;
    for (const ColumnRule& other : rules.columns) {
      if (!other.on_update.empty()) continue;
      olds.push_back("OLD." + dialect_.quote(other.column.target->name) +
                     (other.column.ignores_case() ? " COLLATE BINARY" : ""));
      news.push_back("NEW." + dialect_.quote(other.column.target->name));
    }
    return fmt::format(
        "CREATE TRIGGER {0} AFTER UPDATE ON {1}\n  WHEN NEW.{2} IS OLD.{2} AND ({3}) IS NOT ({4})\n"
        "  BEGIN UPDATE {1} SET {2} = {5} WHERE {6} = NEW.{6}; END",
        dialect_.quote(rule.name + "_on_update"), dialect_.qualified(rules.target->name),
        dialect_.quote(rule.column.target->name),
        olds.empty() ? "0" : fmt::format("{}", fmt::join(olds, ", ")),
        news.empty() ? "0" : fmt::format("{}", fmt::join(news, ", ")), rule.on_update,
        rowid_of(*rules.target));
  }
};

}  // namespace

std::unique_ptr<ConstraintWriter> sqlite_constraint_writer(Dialect& dialect) {
  return std::make_unique<SqliteConstraints>(dialect);
}

}  // namespace rowcast::sql
