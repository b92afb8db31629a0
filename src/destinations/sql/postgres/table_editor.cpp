#include "table_editor.h"

#include <fmt/format.h>

#include "dependents.h"

namespace rowcast::sql {
namespace {

// PostgreSQL's DDL is part of the transaction, so every change is made in the table itself.
class PostgresEditor final : public InPlaceEditor {
 public:
  explicit PostgresEditor(InPlaceDialect& dialect) : InPlaceEditor(dialect, "IS NOT DISTINCT FROM") {}

  std::vector<DeclaredColumn> declared_columns(const TableName& table) override {
    std::vector<DeclaredColumn> columns;
    for (const auto& row : dialect_.query(
             fmt::format("SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid "
                         "= {} AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
                         relation_of(table))))
      columns.push_back({row[0].value_or(""), row[1].value_or("")});
    return columns;
  }

  // A column's own checks and indexes also depend on it automatically, and go with it.
  bool is_in_use(const Table& table, const std::string& column) override {
    return !dialect_
                .query(fmt::format(
                    "SELECT 1 FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = "
                    "refobjsubid WHERE refclassid = 'pg_class'::regclass AND refobjid = {} AND attname = {} "
                    "GROUP BY classid, objid HAVING bool_and(deptype = 'n') OR classid = "
                    "'pg_trigger'::regclass",
                    relation_of(table.name), text(column)))
                .empty();
  }

  bool has_grants(const TableName& table) override {
    return !dialect_.query("SELECT 1 FROM pg_class WHERE relacl IS NOT NULL AND oid = " + relation_of(table))
                .empty();
  }

  DdlSteps alter(const TableEdit& edit) override {
    const TableName& table = edit.present.name;
    std::vector<std::string> affected;
    for (const ColumnEdit& column : edit.columns) {
      if (column.is_retyped()) affected.push_back(column.from);
    }
    // A view that groups by the primary key depends on that constraint.
    if (edit.key_change != KeyChange::kNone) {
      for (const std::size_t index : edit.present.primary_key())
        affected.push_back(edit.present.columns[index].name);
    }
    Dependents dependents = dependents_of(dialect_, table, affected);
    DdlSteps steps = std::move(dependents.drop);
    if (edit.key_change != KeyChange::kNone) drop_key(edit.present, steps);
    retype(edit, steps);
    for (const ColumnEdit& column : edit.columns) {
      if (!column.is_new()) continue;
      const std::string name = dialect_.quote(interim_name(edit, column));
      steps.push_back(
          alter_step(table, fmt::format("ADD COLUMN {} {} DEFAULT {}", name, column.type, column.fill)));
      steps.push_back(alter_step(table, fmt::format("ALTER COLUMN {} DROP DEFAULT", name)));
    }
    if (const Table keyed = interim_key(edit); edit.key_change != KeyChange::kNone && !keyed.keys.empty()) {
      if (edit.key_change == KeyChange::kPurges)
        steps.push_back({purge(table, keyed.keys.front().columns), table});
      steps.push_back(alter_step(table, fmt::format("ADD PRIMARY KEY ({})", dialect_.key_list(keyed))));
    }
    append_steps(std::move(dependents.restore), steps);
    append_steps(finish_names(edit), steps);
    return steps;
  }

  // A materialized view would keep the values from before the merge, so those that were made anew read again.
  DdlSteps alter_and_merge(const TableEdit& edit, const Merge& merge) override {
    DdlSteps steps = InPlaceEditor::alter_and_merge(edit, merge);
    std::stable_partition(steps.begin(), steps.end(), [](const DdlStep& step) {
      return !step.text.starts_with("REFRESH MATERIALIZED VIEW ");
    });
    return steps;
  }

 private:
  [[nodiscard]] std::string relation_of(const TableName& table) const {
    return fmt::format("to_regclass({})", text(dialect_.qualified(table)));
  }

  [[nodiscard]] std::string exact_form(const Column& column, const std::string& value) const override {
    return column.type == ColumnType::kLongBlob ? value : value + "::text COLLATE \"C\"";
  }

  [[nodiscard]] std::string digest_of(std::span<const std::string> forms) const override {
    return fmt::format("sha256(convert_to(ROW({})::text, 'UTF8'))", fmt::join(forms, ", "));
  }

  void drop_key(const Table& table, DdlSteps& steps) {
    for (const auto& row :
         dialect_.query("SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = " +
                        relation_of(table.name)))
      steps.push_back(alter_step(table.name, "DROP CONSTRAINT " + dialect_.quote(row[0].value_or(""))));
    for (const std::size_t index : table.primary_key()) {
      steps.push_back(alter_step(table.name, fmt::format("ALTER COLUMN {} DROP NOT NULL",
                                                         dialect_.quote(table.columns[index].name))));
    }
  }

  // One statement takes all the columns, so that the table is written only once.
  void retype(const TableEdit& edit, DdlSteps& steps) const {
    const TableName& table = edit.present.name;
    std::vector<std::string> clauses;
    DdlSteps clean_up;
    for (const ColumnEdit& column : edit.columns) {
      if (!column.is_retyped()) continue;
      const std::string name = dialect_.quote(column.from);
      std::string value = fmt::format("{}::text::{}", name, column.type);
      if (column.conversion == Conversion::kRescaled) {
        value = fmt::format("round({}::numeric, {})", name, column.source.scale.value_or(0));
      } else if (column.conversion != Conversion::kExact) {
        // Before version 16, only a function can try a cast.
        const std::string function =
            dialect_.qualified(work_table_for(table, fmt::format("cast{}", clauses.size())));
        const std::string body = fmt::format(
            "BEGIN RETURN $1::{}; EXCEPTION WHEN data_exception THEN RETURN NULL; END", column.type);
        steps.push_back({fmt::format("CREATE FUNCTION {}(text) RETURNS {} STRICT LANGUAGE plpgsql AS {}",
                                     function, column.type, text(body)),
                         table});
        clean_up.push_back({fmt::format("DROP FUNCTION {}(text)", function), table});
        value = fmt::format("{}({}::text)", function, name);
      }
      clauses.push_back(fmt::format("ALTER COLUMN {} TYPE {} USING {}", name, column.type, value));
    }
    if (!clauses.empty()) steps.push_back(alter_step(table, fmt::format("{}", fmt::join(clauses, ", "))));
    append_steps(std::move(clean_up), steps);
  }
};

}  // namespace

std::unique_ptr<TableEditor> make_postgres_editor(InPlaceDialect& dialect) {
  return std::make_unique<PostgresEditor>(dialect);
}

}  // namespace rowcast::sql
