#include "constraints.h"

#include <fmt/format.h>

#include <algorithm>

#include "dependents.h"
#include "folding_domain.h"
#include "functions.h"

namespace rowcast::sql {
namespace {

class PostgresConstraints final : public ConstraintWriter {
 public:
  explicit PostgresConstraints(Dialect& dialect)
      : ConstraintWriter(dialect, {.session_setup = {"SET client_encoding = 'UTF8'", "SET timezone = 'UTC'",
                                                     "SET standard_conforming_strings = on"},
                                   .client = "psql -v ON_ERROR_STOP=1"}) {}

  // The server may finish the statement of a client that is gone, and frees its locks only then.
  void await_earlier_run() override {
    dialect_.query("SELECT pg_advisory_lock(hashtext('rowcast-cutover'))");
  }

  std::optional<std::string> condition(const Expression& expression, Columns columns) override {
    const auto term = translate_condition(expression, postgres_functions(), terms_of(columns, ""));
    return term ? std::optional(term->sql) : std::nullopt;
  }

  std::optional<std::string> key_expression(const Expression& expression, Columns columns) override {
    const auto term = translate_value(expression, nullptr, postgres_functions(), terms_of(columns, ""));
    if (!term) return std::nullopt;
    return term->ignores_case ? fmt::format("lower({})", term->sql) : term->sql;
  }

  std::optional<std::string> value(const Expression& expression, Use use, const ColumnPair& destination,
                                   Columns columns) override {
    const auto term = translate_value(expression, destination.source, postgres_functions(),
                                      terms_of(use == Use::kDefault ? Columns() : columns, "NEW."));
    if (!term) return std::nullopt;
    const std::string& type = destination.target->target_type;
    if (type == "boolean") return fmt::format("({} <> 0)", term->sql);
    if (type == "uuid" && term->sort == Sort::kBytes)
      return fmt::format("CAST(encode({}, 'hex') AS uuid)", term->sql);
    // A domain of the copy's gives way to another type at a cutover.
    return fmt::format("CAST({} AS {})", term->sql,
                       destination.ignores_case() && type != "uuid" ? "text" : type);
  }

  // The type json has no equality.
  [[nodiscard]] std::string differs_from(const Column& target, const std::string& generation) const override {
    return fmt::format("CAST({} AS text) IS DISTINCT FROM CAST({} AS text)", dialect_.quote(target.name),
                       generation);
  }

  std::string in_unique_key(const KeyPart& part) override {
    const ColumnPair& column = part.column;
    std::string value = dialect_.quote(column.target->name);
    if (folds(column)) value = fmt::format("CAST({} AS text)", value);
    if (part.prefix > 0) value = fmt::format("substr({}, 1, {})", value, part.prefix);
    return folds(column) ? fmt::format("lower({})", value) : value;
  }

  std::string in_foreign_key(const ColumnPair& column) override {
    if (!folds(column) || !citext().empty()) return in_unique_key({column});
    return fmt::format("CAST({} AS text)", dialect_.quote(column.target->name));
  }

  std::string obstacle_to_ids(const Table& target, const Column& column, std::uint64_t next_id) override {
    const std::string& type = column.target_type;
    if (!is_numeric(column.type)) return fmt::format("the column has the type {}", type);
    const std::int64_t highest = type == "smallint" ? INT16_MAX : type == "integer" ? INT32_MAX : INT64_MAX;
    const bool is_used_up =
        next_id > static_cast<std::uint64_t>(highest) ||
        !dialect_
             .query(fmt::format("SELECT 1 FROM {} WHERE {} >= {} LIMIT 1", dialect_.qualified(target.name),
                                dialect_.quote(column.name), highest))
             .empty();
    return is_used_up ? fmt::format("its sequence would end at {}", highest) : "";
  }

  Steps table_steps(const TableRules& rules) override {
    const std::vector<std::string> present = names_on(rules.target->name);
    Steps steps;
    const auto add = [&](std::string subject, std::vector<std::string> statements,
                         ConstraintStep::Need need) {
      if (!statements.empty()) steps.push_back({std::move(subject), std::move(statements), need});
    };
    using enum ConstraintStep::Need;
    add("the keys' comparison without regard to case", case_folding(rules), kEssential);
    add("the defaults and NOT NULL", column_changes(rules), kEssential);
    for (const ColumnRule& rule : rules.columns) {
      const std::string column = quote_identifier(rule.column.source->name);
      if (rule.next_id) add("the counter of " + column, counter(rules, rule), kEssential);
      if (!rule.on_update.empty() && std::ranges::count(present, on_update_trigger(rule, 2)) == 0)
        add("the ON UPDATE of " + column, on_update(rules, rule), kOptional);
    }
    if (std::ranges::count(present, kGeneratingTrigger) == 0)
      add("the generated columns", generation(rules), kEssential);
    for (const UniqueRule& key : rules.unique_keys) {
      if (std::ranges::count(present, key.name) == 0) add(subject_of(key), unique_key(rules, key), kOptional);
      if (std::ranges::count(present, key.name + kFoldedSuffix) == 0)
        add("the collation of " + subject_of(key), folded_key(rules, key), kOptional);
    }
    std::ranges::move(added_checks(rules, present), std::back_inserter(steps));
    return steps;
  }

  Steps foreign_key_steps(const TableRules& rules) override {
    return added_foreign_keys(rules, names_on(rules.target->name));
  }

 private:
  // Triggers fire in the order of their names, and this one must come before those for ON UPDATE.
  static constexpr std::string_view kGeneratingTrigger = "generate_columns";
  static constexpr const char* kFoldedSuffix = "_folded";

  static std::string on_update_trigger(const ColumnRule& rule, int number) {
    return fmt::format("on_update_{}_{}", rule.name, number);
  }

  static bool folds(const ColumnPair& column) {
    return column.ignores_case() && column.target->target_type != "uuid";
  }

  [[nodiscard]] std::string relation(const TableName& target_name) const {
    return fmt::format("to_regclass({})", text(dialect_.qualified(target_name)));
  }

  [[nodiscard]] ColumnTerms terms_of(Columns columns, std::string_view qualifier) const {
    return [this, columns, qualifier](const std::string& name) -> std::optional<Term> {
      const ColumnPair* const column = find_plain_column(columns, name);
      if (column == nullptr) return std::nullopt;
      Term term = column_term(*column->source, std::string(qualifier) + dialect_.quote(column->target->name));
      const std::string& type = column->target->target_type;
      if (type == "boolean") term.sql = fmt::format("CAST({} AS integer)", term.sql);
      if (type == "uuid" && term.sort == Sort::kBytes) term.sql = fmt::format("uuid_send({})", term.sql);
      if (term.sort == Sort::kText) term.sql = fmt::format("CAST({} AS text)", term.sql);
      return term;
    };
  }

  // Returns the names of the table's constraints, indexes and triggers.
  std::vector<std::string> names_on(const TableName& target_name) {
    return names_from(fmt::format(R"(
      SELECT conname FROM pg_constraint WHERE conrelid = {0}
      UNION SELECT relname FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = {0}
      UNION SELECT tgname FROM pg_trigger WHERE tgrelid = {0})",
                                  relation(target_name)));
  }

  // Returns the schema that has the extension citext or is to get it, or nothing if it cannot be had.
  const std::string& citext() {
    if (!citext_schema_) {
      const std::vector<std::string> found = names_from(
          R"(SELECT coalesce(
        (SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'citext'),
        (SELECT current_schema() FROM pg_available_extensions
         WHERE name = 'citext' AND has_database_privilege(current_database(), 'CREATE') AND
           (current_setting('is_superuser') = 'on' OR current_setting('server_version_num')::int >= 130000))))");
      citext_schema_ = found.at(0);
    }
    return *citext_schema_;
  }

  // A foreign key compares as its columns' type does, so an index on lower() would not serve it.
  std::vector<std::string> case_folding(const TableRules& rules) {
    std::vector<std::string> columns;
    std::vector<std::string> changes;
    for (const ColumnRule& rule : rules.columns) {
      const Column& target = *rule.column.target;
      if (!rule.is_in_key || rule.keeps_case || !folds(rule.column) ||
          target.target_type.ends_with("citext") || citext().empty())
        continue;
      columns.push_back(target.name);
      changes.push_back(fmt::format("ALTER COLUMN {0} TYPE {1} USING CAST({0} AS text)",
                                    dialect_.quote(target.name), dialect_.qualified({citext(), "citext"})));
    }
    if (changes.empty()) return {};
    const Dependents dependents = dependents_of(dialect_, rules.target->name, columns);
    std::vector<std::string> statements = {"CREATE EXTENSION IF NOT EXISTS citext SCHEMA " +
                                           dialect_.quote(citext())};
    for (const DdlStep& step : dependents.drop) statements.push_back(step.text);
    statements.push_back(alter(rules, changes));
    for (const DdlStep& step : dependents.restore) statements.push_back(step.text);
    return statements;
  }

  [[nodiscard]] std::vector<std::string> column_changes(const TableRules& rules) const {
    std::vector<std::string> changes;
    for (const ColumnRule& rule : rules.columns) {
      const Column& target = *rule.column.target;
      const std::string name = dialect_.quote(target.name);
      const std::string value = rule.constant_default + rule.computed_default;
      if (!value.empty() && target.default_kind == DefaultKind::kNone)
        changes.push_back(fmt::format("ALTER COLUMN {} SET DEFAULT {}", name, value));
      if (rule.is_required && target.nullable)
        changes.push_back(fmt::format("ALTER COLUMN {} SET NOT NULL", name));
    }
    if (changes.empty()) return {};
    return {alter(rules, changes)};
  }

  // The sequence never goes back, since an application may have drawn from it since an earlier run.
  std::vector<std::string> counter(const TableRules& rules, const ColumnRule& rule) {
    const Column& target = *rule.column.target;
    const std::string table = dialect_.qualified(rules.target->name);
    const std::string name = dialect_.quote(target.name);
    const std::string sequence =
        fmt::format("pg_get_serial_sequence({}, {})", text(table), text(target.name));
    const std::string next = fmt::format("CAST(greatest({}, (SELECT max({}) FROM {}) + 1) AS bigint)",
                                         rule.next_id.value_or(1), name, table);
    std::vector<std::string> statements;
    if (const std::string present = names_from("SELECT " + sequence).at(0); !present.empty()) {
      if (dialect_
              .query(fmt::format("SELECT 1 FROM {} WHERE last_value + CAST(is_called AS integer) < {}",
                                 present, next))
              .empty())
        return {};
    } else if (target.type == ColumnType::kBigInt && target.default_kind == DefaultKind::kNone &&
               rule.is_required) {
      statements = {
          fmt::format("ALTER TABLE {} ALTER COLUMN {} ADD GENERATED BY DEFAULT AS IDENTITY", table, name)};
    } else {
      const std::string own = dialect_.qualified({rules.target->name.database, rule.name + "_seq"});
      statements = {
          fmt::format("CREATE SEQUENCE {} OWNED BY {}.{}", own, table, name),
          fmt::format("ALTER TABLE {} ALTER COLUMN {} SET DEFAULT nextval({})", table, name, text(own))};
    }
    statements.push_back(fmt::format("SELECT setval({}, {}, false)", sequence, next));
    return statements;
  }

  [[nodiscard]] std::string trigger_function(const std::string& name, const std::string& body) const {
    return fmt::format("CREATE OR REPLACE FUNCTION {}() RETURNS trigger LANGUAGE plpgsql AS {}", name,
                       text(fmt::format("BEGIN\n{}  RETURN NEW;\nEND", body)));
  }

  // An existing column cannot be made a generated one, and a new one would lose its place, indexes and views.
  [[nodiscard]] std::vector<std::string> generation(const TableRules& rules) const {
    std::string body;
    for (const ColumnRule& rule : rules.columns) {
      if (!rule.generation.empty() && !rule.column.target->generated)
        body += fmt::format("  NEW.{} := {};\n", dialect_.quote(rule.column.target->name), rule.generation);
    }
    if (body.empty()) return {};
    const std::string function = dialect_.qualified({rules.target->name.database, rules.name + "_generate"});
    return {trigger_function(function, body),
            fmt::format("CREATE TRIGGER {} BEFORE INSERT OR UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION {}()",
                        kGeneratingTrigger, dialect_.qualified(rules.target->name), function)};
  }

  // As at the source, a statement that assigns the column keeps that value, even if it is the old one. Only a
  // trigger on that column can tell, so the first leaves a note for the second.
  [[nodiscard]] std::vector<std::string> on_update(const TableRules& rules, const ColumnRule& rule) const {
    const std::string function = dialect_.qualified({rules.target->name.database, rule.name + "_on_update"});
    const std::string table = dialect_.qualified(rules.target->name);
    const std::string name = dialect_.quote(rule.column.target->name);
    const std::string body = fmt::format(
        "  IF TG_NARGS > 0 THEN\n    PERFORM set_config('rowcast.assigned', 'yes', true);\n"
        "  ELSIF current_setting('rowcast.assigned', true) = 'yes' THEN\n"
        "    PERFORM set_config('rowcast.assigned', '', true);\n"
        "  ELSIF NEW *<> OLD THEN\n    NEW.{} := {};\n  END IF;\n",
        name, rule.on_update);
    return {trigger_function(function, body),
            fmt::format(
                "CREATE TRIGGER {} BEFORE UPDATE OF {} ON {} FOR EACH ROW EXECUTE FUNCTION {}('assigned')",
                dialect_.quote(on_update_trigger(rule, 1)), name, table, function),
            fmt::format("CREATE TRIGGER {} BEFORE UPDATE ON {} FOR EACH ROW EXECUTE FUNCTION {}()",
                        dialect_.quote(on_update_trigger(rule, 2)), table, function)};
  }

  std::vector<std::string> unique_key(const TableRules& rules, const UniqueRule& key) {
    const std::string table = dialect_.qualified(rules.target->name);
    const bool folds_any =
        std::ranges::any_of(key.parts, [](const KeyPart& part) { return folds(part.column); });
    if (!key.has_whole_columns() || (folds_any && citext().empty())) {
      std::vector<std::string> parts;
      for (const KeyPart& part : key.parts) parts.push_back(in_unique_key(part));
      parts.insert(parts.end(), key.expressions.begin(), key.expressions.end());
      return {unique_index(rules, key.name, parts)};
    }
    std::vector<std::string> names;
    for (const std::string& column : key.columns()) names.push_back(text(column));
    std::vector<std::string> statements = {fmt::format("ALTER TABLE {} ADD CONSTRAINT {} UNIQUE ({})", table,
                                                       dialect_.quote(key.name), quoted_list(key.columns()))};
    // The copy's own plain index on these columns is of no more use.
    constexpr const char* kIndexesOnColumns = R"(
      SELECT relname, indisunique FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
      WHERE indrelid = {} AND indisvalid AND indpred IS NULL AND indexprs IS NULL AND ARRAY[{}] = ARRAY(
        SELECT CAST(attname AS text) FROM unnest(indkey) WITH ORDINALITY part (number, place)
        JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place))";
    for (const auto& row : dialect_.query(
             fmt::format(kIndexesOnColumns, relation(rules.target->name), fmt::join(names, ", ")))) {
      if (row[1] == "t") return {};
      if (const std::string index = row[0].value_or(""); index.starts_with("rowcast_"))
        statements.push_back("DROP INDEX " + dialect_.qualified({rules.target->name.database, index}));
    }
    return statements;
  }

  // citext tells accents and trailing spaces apart, and in the locale C also the cases of all but A to Z. So
  // a second index refuses the other values that the source takes for duplicates.
  std::vector<std::string> folded_key(const TableRules& rules, const UniqueRule& key) {
    if (std::ranges::none_of(key.parts, folds, &KeyPart::column) || !FoldingDomain::can_be_made(dialect_))
      return {};
    std::vector<std::string> statements;
    std::vector<std::string> parts;
    for (const KeyPart& part : key.parts) {
      std::string value = dialect_.quote(part.column.target->name);
      if (part.prefix > 0) value = fmt::format("substr({}, 1, {})", value, part.prefix);
      if (folds(part.column)) {
        const FoldingDomain domain(*part.column.source);
        if (const std::string collation = domain.collation_creation(); !collation.empty())
          statements.push_back(collation);
        value = domain.folded(value);
      }
      parts.push_back(std::move(value));
    }
    parts.insert(parts.end(), key.expressions.begin(), key.expressions.end());
    statements.push_back(unique_index(rules, key.name + kFoldedSuffix, parts));
    return statements;
  }

  [[nodiscard]] std::string unique_index(const TableRules& rules, const std::string& name,
                                         const std::vector<std::string>& parts) const {
    return fmt::format("CREATE UNIQUE INDEX {} ON {} (({}))", dialect_.quote(name),
                       dialect_.qualified(rules.target->name), fmt::join(parts, "), ("));
  }

  std::optional<std::string> citext_schema_;
};

}  // namespace

std::unique_ptr<ConstraintWriter> postgres_constraint_writer(Dialect& dialect) {
  return std::make_unique<PostgresConstraints>(dialect);
}

}  // namespace rowcast::sql
