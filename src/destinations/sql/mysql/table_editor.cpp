#include "table_editor.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// Whether every server takes the column's fill as its default.
bool fills_by_default(const ColumnEdit& column) {
  const ColumnType type = column.source.type;
  const bool is_short =
      is_numeric(type) || is_date_or_time(type) || (is_string(type) && !is_large_object(type));
  return column.is_new() && is_short && column.type.ends_with(" NULL") &&
         !mentions_any(to_ascii_lower(column.type), {"not null", "text", "blob"});
}

// MySQL's DDL commits. A change that one ALTER TABLE can make is made in view of the readers. For any other,
// they read a stand-in meanwhile, and the table itself comes back with its triggers and foreign keys.
class MysqlEditor final : public InPlaceEditor {
 public:
  MysqlEditor(InPlaceDialect& dialect, ServerVersion version)
      : InPlaceEditor(dialect, "<=>"), version_(version) {}

  std::vector<DeclaredColumn> declared_columns(const TableName& table) override {
    const Table shape = dialect_.describe(table).value_or(TargetTable()).shape;
    std::vector<DeclaredColumn> columns;
    for (const auto& row : query_columns(table, "COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME")) {
      const auto index = shape.find_column(row[0].value_or(""));
      if (!index || shape.columns[*index].generated) continue;
      const Column& column = shape.columns[*index];
      std::string type = column.type == ColumnType::kJson ? "json" : row[1].value_or("");
      if (row[3] && column.type != ColumnType::kJson)
        type += fmt::format(" CHARACTER SET {} COLLATE {}", row[2].value_or(""), row[3].value_or(""));
      type += column.nullable                         ? " NULL"
              : column.type == ColumnType::kTimestamp ? " NOT NULL DEFAULT 0"
                                                      : " NOT NULL";
      columns.push_back({column.name, std::move(type)});
    }
    return columns;
  }

  // Only an account with SHOW VIEW sees what a view reads.
  bool is_in_use(const Table& table, const std::string& column) override {
    const std::string name = text(dialect_.quote(column));
    const std::string in_view = text('.' + dialect_.quote(column));
    return !dialect_
                .query(fmt::format(
                    "SELECT 1 FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = {} AND TABLE_NAME = {} "
                    "AND "
                    "INSTR(GENERATION_EXPRESSION, {}) UNION ALL SELECT 1 FROM information_schema.VIEWS WHERE "
                    "INSTR(VIEW_DEFINITION, {}) AND INSTR(VIEW_DEFINITION, {})",
                    text(table.name.database), text(table.name.table), name,
                    text(dialect_.qualified(table.name)), in_view))
                .empty();
  }

  DdlSteps alter(const TableEdit& edit) override {
    const bool takes_one_step = edit.key_change != KeyChange::kPurges &&
                                std::ranges::none_of(edit.columns, [](const ColumnEdit& column) {
                                  return column.fill != "NULL" && !fills_by_default(column);
                                });
    if (takes_one_step) return alter_as(edit.present.name, edit);
    return behind_stand_in(edit.present.name, alter_as(hidden_name(edit), edit));
  }

  DdlSteps alter_and_merge(const TableEdit& edit, const Merge& merge) override {
    if (edit.empty()) return merge_into(edit.present.name, edit.key(), merge);
    DdlSteps steps = alter_as(hidden_name(edit), edit);
    append_steps(merge_into(hidden_name(edit), edit.key(), merge), steps);
    return behind_stand_in(edit.present.name, std::move(steps));
  }

  [[nodiscard]] std::string length_of(const std::string& text) const override {
    return fmt::format("char_length({})", text);
  }

 private:
  static TableName hidden_name(const TableEdit& edit) { return work_table_for(edit.present.name, "hidden"); }

  // A FLOAT's own text has only six digits.
  [[nodiscard]] std::string exact_form(const Column& column, const std::string& value) const override {
    return fmt::format("CAST({}{} AS BINARY)", value, is_real(column.type) ? " * 1e0" : "");
  }

  [[nodiscard]] std::string digest_of(std::span<const std::string> forms) const override {
    return fmt::format("UNHEX(SHA2(CONCAT(IFNULL(SHA2({}, 256), '-')), 256))",
                       fmt::join(forms, ", 256), '-'), IFNULL(SHA2("));
  }

  Rows query_columns(const TableName& table, std::string_view facts) {
    return dialect_.query(
        fmt::format("SELECT COLUMN_NAME, {} FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = {} AND "
                    "TABLE_NAME = {} ORDER BY ORDINAL_POSITION",
                    facts, text(table.database), text(table.table)));
  }

  // `steps` change the table under its hidden name.
  DdlSteps behind_stand_in(const TableName& table, DdlSteps steps) {
    const TableName stand_in = work_table_for(table, "stand_in");
    const TableName hidden = work_table_for(table, "hidden");
    const auto pass_on = [&](const TableName& away, const TableName& next) {
      return DdlStep{fmt::format("RENAME TABLE {0} TO {1}, {2} TO {0}", dialect_.qualified(table),
                                 dialect_.qualified(away), dialect_.qualified(next)),
                     next};
    };
    std::vector<std::string> names;
    for (const DeclaredColumn& column : declared_columns(table)) names.push_back(dialect_.quote(column.name));
    const auto [lenient, strict] = dialect_.leniency();
    DdlSteps all = {
        {fmt::format("CREATE TABLE {} LIKE {}", dialect_.qualified(stand_in), dialect_.qualified(table)),
         stand_in},
        {.text = fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", dialect_.qualified(stand_in),
                             fmt::join(names, ", "), dialect_.qualified(table)),
         .target_name = stand_in,
         .before = {dialect_.delete_all(stand_in), lenient},
         .after = strict},
        pass_on(hidden, stand_in)};
    append_steps(std::move(steps), all);
    all.push_back(pass_on(stand_in, hidden));
    all.push_back({"DROP TABLE " + dialect_.qualified(stand_in), stand_in});
    return all;
  }

  DdlSteps alter_as(const TableName& table, const TableEdit& edit) {
    DdlSteps steps;
    DdlSteps afterwards;
    std::vector<std::string> clauses = index_clauses(edit);
    for (const std::string& name : edit.dropped) clauses.push_back("DROP COLUMN " + dialect_.quote(name));
    for (const ColumnEdit& column : edit.columns) {
      if (column.is_new()) {
        clauses.push_back(add_clause(table, column, afterwards));
      } else if (column.is_renamed() || column.is_retyped()) {
        clear_misfits(table, edit, column, steps);
        clauses.push_back(change_clause(edit, column));
      }
      if (column.conversion == Conversion::kFilled)
        afterwards.push_back(lenient(update_step(table, column.name, column.fill)));
    }
    if (edit.key_change != KeyChange::kNone) change_key(table, edit, clauses, afterwards);
    if (!clauses.empty())
      steps.push_back(lenient(alter_step(table, fmt::format("{}", fmt::join(clauses, ", ")))));
    append_steps(std::move(afterwards), steps);
    return steps;
  }

  // The table may hold values that the source took only in a lax sql_mode.
  [[nodiscard]] DdlStep lenient(DdlStep step) const {
    std::tie(step.before.emplace_back(), step.after) = dialect_.leniency();
    return step;
  }

  std::string add_clause(const TableName& table, const ColumnEdit& column, DdlSteps& afterwards) const {
    const std::string name = dialect_.quote(column.name);
    std::string clause = fmt::format("ADD COLUMN {} {}", name, column.type);
    if (column.fill == "NULL") return clause;
    if (!fills_by_default(column)) {
      afterwards.push_back(lenient(update_step(table, column.name, column.fill)));
      return clause;
    }
    afterwards.push_back(alter_step(table, fmt::format("ALTER COLUMN {} SET DEFAULT NULL", name)));
    return clause + " DEFAULT " + column.fill;
  }

  std::string change_clause(const TableEdit& edit, const ColumnEdit& column) {
    const std::string from = dialect_.quote(column.from);
    const std::string to = dialect_.quote(column.name);
    if (column.is_retyped()) return fmt::format("CHANGE {} {} {}", from, to, column.type);
    if (version_.number >= (version_.mariadb ? 100502 : 80003))
      return fmt::format("RENAME COLUMN {} TO {}", from, to);
    // The catalogue garbles some labels.
    const ColumnRole role = edit.keyed.find_column(column.name) ? ColumnRole::kKey : ColumnRole::kValue;
    std::string type = dialect_.column_type(column.source, role);
    for (DeclaredColumn& declared : declared_columns(edit.present.name)) {
      if (declared.name == column.from && !has_labels(column.source.type)) type = std::move(declared.type);
    }
    return fmt::format("CHANGE {} {} {}", from, to, type);
  }

  // Even a lax sql_mode refuses some conversions.
  void clear_misfits(const TableName& table, const TableEdit& edit, const ColumnEdit& column,
                     DdlSteps& steps) const {
    if (!column.is_retyped() || column.conversion == Conversion::kExact ||
        column.conversion == Conversion::kRescaled)
      return;
    const ColumnType from = edit.present.columns[edit.present.find_column(column.from).value_or(0)].type;
    const ColumnType to = column.source.type;
    const bool is_opaque = is_spatial(from) || is_spatial(to) || from == ColumnType::kVector ||
                           to == ColumnType::kVector ||
                           (from == ColumnType::kJson && column.conversion != Conversion::kLenient);
    if (!is_opaque && to != ColumnType::kJson) return;
    DdlStep step = update_step(table, column.from, "NULL");
    if (!is_opaque && is_text(from))
      step.text += fmt::format(" WHERE NOT JSON_VALID({})", dialect_.quote(column.from));
    steps.push_back(lenient(std::move(step)));
  }

  void change_key(const TableName& table, const TableEdit& edit, std::vector<std::string>& clauses,
                  DdlSteps& afterwards) {
    const bool is_keyless = edit.present.primary_key().empty();
    const Rows all = is_keyless ? query_columns(edit.present.name, "1") : Rows();
    // describe() leaves out the key that sql_generate_invisible_primary_key has added.
    const bool has_generated_key = !all.empty() && !edit.present.find_column(all[0][0].value_or(""));
    if (!is_keyless || has_generated_key) clauses.emplace_back("DROP PRIMARY KEY");
    if (has_generated_key) clauses.push_back("DROP COLUMN " + dialect_.quote(all[0][0].value_or("")));
    if (edit.key().empty()) return;
    const std::string add = fmt::format("ADD PRIMARY KEY ({})", dialect_.key_list(edit.keyed));
    if (edit.key_change == KeyChange::kFits) return clauses.push_back(add);
    afterwards.push_back({purge(table, edit.key()), table});
    afterwards.push_back(lenient(alter_step(table, add)));
  }

  // An index must have a prefix of a long string, and none of any other type.
  [[nodiscard]] std::vector<std::string> index_clauses(const TableEdit& edit) const {
    constexpr std::uint32_t kKeyCharacters = 768;
    std::vector<std::string> clauses;
    for (const Key& key : edit.present.keys) {
      if (key.kind == KeyKind::kPrimary || key.expressions > 0) continue;
      const std::uint32_t longest = kKeyCharacters / static_cast<std::uint32_t>(key.columns.size()) - 2;
      std::vector<std::string> parts;
      bool changes = false;
      bool is_possible = true;
      for (std::size_t i = 0; i < key.columns.size(); ++i) {
        const ColumnEdit* const column = edit.edit_of(key.columns[i]);
        std::uint32_t prefix = key.prefixes.empty() ? 0 : key.prefixes[i];
        if (column != nullptr && column->is_retyped()) {
          const Column& to = column->source;
          const std::uint32_t length = is_large_object(to.type) ? UINT32_MAX : to.length.value_or(0);
          const std::uint32_t wanted = std::min(prefix > 0 ? prefix : length, longest);
          const std::uint32_t next = is_text_or_bytes(to.type) && wanted < length ? wanted : 0;
          changes |= std::exchange(prefix, next) != next;
          is_possible &=
              key.type == IndexType::kFullText ? is_text(to.type)
              : key.type == IndexType::kSpatial
                  ? is_spatial(to.type)
                  : to.type != ColumnType::kJson && !is_spatial(to.type) && to.type != ColumnType::kVector;
        }
        if (edit.drops(key.columns[i])) continue;
        parts.push_back(dialect_.quote(column != nullptr ? column->name : key.columns[i]) +
                        (prefix > 0 ? fmt::format("({})", prefix) : "") +
                        (!key.descending.empty() && key.descending[i] ? " DESC" : ""));
      }
      // Without one of its columns, a unique index would ask for more than before.
      is_possible &= key.kind != KeyKind::kUnique || parts.size() == key.columns.size();
      if (is_possible && (!changes || key.type != IndexType::kOrdered)) continue;
      clauses.push_back("DROP INDEX " + dialect_.quote(key.name));
      if (is_possible) {
        clauses.push_back(fmt::format("ADD {}INDEX {} ({})", key.kind == KeyKind::kUnique ? "UNIQUE " : "",
                                      dialect_.quote(key.name), fmt::join(parts, ", ")));
      } else {
        log::warn("The index {} of {} is dropped, since it cannot cover its columns any more.",
                  dialect_.quote(key.name), dialect_.qualified(edit.present.name));
      }
    }
    return clauses;
  }

  ServerVersion version_;
};

}  // namespace

std::unique_ptr<TableEditor> make_mysql_editor(InPlaceDialect& dialect, ServerVersion version) {
  return std::make_unique<MysqlEditor>(dialect, version);
}

}  // namespace rowcast::sql
