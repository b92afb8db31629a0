#include "constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rowcast/row/key_literals.h"

namespace rowcast::sql {
namespace {

class MysqlConstraints final : public ConstraintWriter {
 public:
  // The rows have been tested against the foreign keys, so the server need not copy a table to add one.
  explicit MysqlConstraints(Dialect& dialect)
      : ConstraintWriter(
            dialect,
            {.session_setup =
                 {"SET NAMES utf8mb4",
                  "SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES', "
                  "time_zone = '+00:00', foreign_key_checks = 0"},
             .client = "mysql",
             .has_labels = true,
             .refers_to_any_index = true}),
        version_(ServerVersion::parse(names_from("SELECT VERSION()").at(0))) {}

  // The server finishes the ALTER TABLE of a client that is gone, and frees its locks only then.
  void await_earlier_run() override {
    while (names_from("SELECT GET_LOCK('rowcast-cutover', 10)").at(0) == "0") {
    }
  }

  // Earlier versions of MySQL take a check and ignore it.
  std::optional<std::string> condition(const Expression& expression, Columns columns) override {
    return version_.mariadb || version_.number >= 80016 ? as_written(expression, columns) : std::nullopt;
  }

  std::optional<std::string> key_expression(const Expression& expression, Columns columns) override {
    return as_written(expression, columns);
  }

  std::optional<std::string> value(const Expression& expression, Use /*use*/,
                                   const ColumnPair& /*destination*/, Columns columns) override {
    return as_written(expression, columns);
  }

  // The server computes what the source did, so this only tests that it knows the functions.
  [[nodiscard]] std::string differs_from(const Column& /*target*/,
                                         const std::string& generation) const override {
    return fmt::format("1 = 0 AND {} IS NULL", generation);
  }

  std::string in_unique_key(const KeyPart& part) override {
    std::string value = dialect_.quote(part.column.target->name);
    if (part.prefix > 0) value = fmt::format("LEFT({}, {})", value, part.prefix);
    const std::string collation = collation_for(part.column);
    return collation == part.column.target->collation ? value : value + " COLLATE " + collation;
  }

  Steps table_steps(const TableRules& rules) override {
    const Table& target = *rules.target;
    const TableExtras present = extras_of(target.name);
    Steps steps;
    if (const std::vector<std::string> changes = column_changes(rules, present); !changes.empty())
      steps.push_back({"the counter, the defaults and NOT NULL",
                       {alter(rules, changes)},
                       ConstraintStep::Need::kEssential});
    for (const ColumnRule& rule : rules.columns) {
      const Column& column = *rule.column.target;
      const std::string name = quote_identifier(rule.column.source->name);
      if (!rule.generation.empty() && !column.generated) {
        steps.push_back(
            {"the expression of " + name,
             {alter(rules, {modify(rule, fmt::format(" GENERATED ALWAYS AS {} STORED", rule.generation))})}});
      } else if (has_expression_as_default(rule) && column.default_kind <= DefaultKind::kNull) {
        const std::string value = rule.constant_default + rule.computed_default;
        steps.push_back(
            {"the default of " + name, {alter(rules, {modify(rule, attributes(rule, '(' + value + ')'))})}});
      }
    }
    for (const UniqueRule& key : rules.unique_keys) {
      if (const std::vector<std::string> changes = unique_key(target, key); !changes.empty())
        steps.push_back({subject_of(key), {alter(rules, changes)}});
    }
    std::vector<std::string> checks;
    for (const CheckConstraint& check : present.checks) checks.push_back(check.name);
    std::ranges::move(added_checks(rules, checks), std::back_inserter(steps));
    return steps;
  }

  Steps foreign_key_steps(const TableRules& rules) override {
    std::vector<std::string> present;
    for (const ForeignKey& key : rules.target->foreign_keys) present.push_back(key.name);
    return added_foreign_keys(rules, present);
  }

 private:
  static std::optional<std::string> as_written(const Expression& expression, Columns columns) {
    const bool has_columns = std::ranges::all_of(expression.columns, [&](const std::string& name) {
      const ColumnPair* const column = find_plain_column(columns, name);
      return column != nullptr && column->target->name == column->source->name;
    });
    return has_columns ? std::optional(expression.text) : std::nullopt;
  }

  // A script must not hold bytes that are no text.
  [[nodiscard]] std::string constant(const Value& value, const Column& target) const override {
    return value.kind == Value::Kind::kBytes ? hex_literal(value.text) : dialect_.literal(value, target);
  }

  // Such a default needs MySQL 8.0.13 or MariaDB, so it gets a step of its own.
  static bool has_expression_as_default(const ColumnRule& rule) {
    const ColumnType type = rule.column.target->type;
    if (!rule.computed_default.empty())
      return rule.column.source->default_kind != DefaultKind::kCurrentTimestamp;
    return !rule.constant_default.empty() &&
           (is_large_object(type) || type == ColumnType::kJson || is_spatial(type));
  }

  TableExtras extras_of(const TableName& target_name) {
    const Rows rows = dialect_.query("SHOW CREATE TABLE " + dialect_.qualified(target_name));
    return parse_table_extras(rows.at(0).at(1).value_or(""), version_);
  }

  // A copy's column is binary if it is an old one, or if the target lacks the source's collation.
  std::string collation_for(const ColumnPair& column) {
    const Column& target = *column.target;
    if (!column.ignores_case() || !target.collation.ends_with("_bin")) return target.collation;
    if (collations_.empty()) {
      for (const std::string& name : names_from("SELECT COLLATION_NAME FROM information_schema.COLLATIONS"))
        collations_.insert(name.starts_with("utf8_") ? "utf8mb3" + name.substr(4) : name);
    }
    const std::string charset = target.collation.substr(0, target.collation.find('_') + 1);
    for (const std::string& name : {column.source->collation, charset + "0900_ai_ci",
                                    charset + "unicode_520_ci", charset + "general_ci"}) {
      if (name.starts_with(charset) && collations_.contains(name)) return name;
    }
    return target.collation;
  }

  std::string collation_for(const ColumnRule& rule) {
    return rule.keeps_case ? rule.column.target->collation : collation_for(rule.column);
  }

  // MODIFY takes the whole definition. The catalogue shows a '?' for some characters of a label.
  std::string modify(const ColumnRule& rule, const std::string& attributes) {
    Column column = *rule.column.target;
    if (column.labels.size() == rule.column.source->labels.size()) column.labels = rule.column.source->labels;
    const std::string collation = column.type == ColumnType::kJson ? "" : collation_for(rule);
    return fmt::format("MODIFY {} {}{}{}{}", dialect_.quote(column.name), type_text(column),
                       collation.empty() ? "" : " COLLATE " + collation, attributes,
                       column.comment.empty() ? "" : " COMMENT " + text(column.comment));
  }

  static std::string attributes(const ColumnRule& rule, const std::string& default_value) {
    return fmt::format("{}{}{}{}", rule.is_required || !rule.column.target->nullable ? " NOT NULL" : " NULL",
                       default_value.empty() ? "" : " DEFAULT " + default_value,
                       rule.on_update.empty() ? "" : " ON UPDATE " + rule.on_update,
                       rule.next_id ? " AUTO_INCREMENT" : "");
  }

  std::vector<std::string> column_changes(const TableRules& rules, const TableExtras& present) {
    std::vector<std::string> changes;
    for (const ColumnRule& rule : rules.columns) {
      const Column& column = *rule.column.target;
      const std::string value =
          has_expression_as_default(rule) ? "" : rule.constant_default + rule.computed_default;
      // A TIMESTAMP in the copy's key has a default of zero.
      const bool lacks_default =
          !value.empty() && (column.default_kind <= DefaultKind::kNull ||
                             (column.type == ColumnType::kTimestamp &&
                              column.default_text != rule.column.source->default_text));
      const bool is_lacking = lacks_default || (rule.is_required && column.nullable) ||
                              (rule.next_id && !column.auto_increment) ||
                              (!rule.on_update.empty() && !column.on_update) ||
                              collation_for(rule) != column.collation;
      if (is_lacking && !column.generated) changes.push_back(modify(rule, attributes(rule, value)));
      if (!rule.next_id) continue;
      // InnoDB wants an index that starts with the counted column.
      if (std::ranges::none_of(rules.target->keys, [&](const Key& key) {
            return !key.columns.empty() && key.columns[0] == column.name;
          }))
        changes.push_back(
            fmt::format("ADD KEY {} ({})", dialect_.quote(rule.name), dialect_.quote(column.name)));
      if (*rule.next_id > present.next_id.value_or(1))
        changes.push_back(fmt::format("AUTO_INCREMENT = {}", *rule.next_id));
    }
    return changes;
  }

  // An application may know a key by its name, from an error or a hint, so it keeps the source's.
  [[nodiscard]] std::vector<std::string> unique_key(const Table& target, const UniqueRule& key) const {
    std::vector<std::string> parts;
    std::vector<std::uint32_t> prefixes;
    for (const KeyPart& part : key.parts) {
      parts.push_back(dialect_.quote(part.column.target->name) +
                      (part.prefix > 0 ? fmt::format("({})", part.prefix) : ""));
      prefixes.push_back(part.prefix);
    }
    if (std::ranges::count(prefixes, 0) == std::ssize(prefixes)) prefixes.clear();
    parts.insert(parts.end(), key.expressions.begin(), key.expressions.end());
    std::vector<std::string> changes;
    std::string name = key.source_name == "PRIMARY" ? key.name : key.source_name;
    for (const Key& present : target.keys) {
      const bool is_alike = present.columns == key.columns() && present.expressions == key.expressions.size();
      const bool is_named = present.name == key.source_name || present.name == key.name;
      if (is_alike && present.kind != KeyKind::kIndex &&
          (is_named || (present.prefixes == prefixes && key.expressions.empty())))
        return {};
      if (present.name == key.source_name) name = key.name;
      // The copy's own plain index on these columns is of no more use.
      if (is_alike && present.name.starts_with("rowcast_"))
        changes.push_back("DROP KEY " + dialect_.quote(present.name));
    }
    changes.push_back(fmt::format("ADD UNIQUE KEY {} ({})", dialect_.quote(name), fmt::join(parts, ", ")));
    return changes;
  }

  ServerVersion version_;
  std::set<std::string> collations_;
};

}  // namespace

std::unique_ptr<ConstraintWriter> mysql_constraint_writer(Dialect& dialect) {
  return std::make_unique<MysqlConstraints>(dialect);
}

}  // namespace rowcast::sql
