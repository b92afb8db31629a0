#include "table_editor.h"

#include <fmt/format.h>

#include "../migrations/common_type.h"
#include "definition.h"
#include "versions.h"

namespace rowcast::sql {
namespace {

// An INSERT ... SELECT. Each value has an alias, since an old server takes equal expressions for one.
struct InsertedColumns {
  void add(std::string name, const std::string& value) {
    aliases.push_back(fmt::format("rowcast_{}", names.size()));
    values.push_back(value + " AS " + aliases.back());
    names.push_back(std::move(name));
  }
  [[nodiscard]] std::string statement(const std::string& table, const std::string& rows) const {
    return fmt::format("INSERT INTO {} ({}) SELECT {} FROM {}", table, fmt::join(names, ", "),
                       fmt::join(values, ", "), rows);
  }

  std::vector<std::string> names;
  std::vector<std::string> values;
  std::vector<std::string> aliases;
};

// ALTER takes a column "a.b" for a part of "a".
bool has_nested_names(const TableEdit& edit) {
  std::vector<std::string> names;
  for (const Column& column : edit.present.columns) names.push_back(column.name);
  for (const ColumnEdit& column : edit.columns) names.push_back(column.name);
  return std::ranges::any_of(names, [&](const std::string& name) {
    for (std::size_t dot = 0; (dot = name.find('.', dot + 1)) != std::string::npos;) {
      if (std::ranges::count(names, name.substr(0, dot)) > 0) return true;
    }
    return false;
  });
}

const Column& present_of(const TableEdit& edit, const ColumnEdit& column) {
  return edit.present.columns[edit.present.find_column(column.from).value_or(0)];
}

// A cast would give an array other text than the source's vector has.
const Column* vector_of(const TableEdit& edit, const ColumnEdit& column) {
  const Column& present = present_of(edit, column);
  return column.is_retyped() && present.target_type.starts_with("Array(") ? &present : nullptr;
}

std::string rescaled_in_clickhouse(const std::string& name, const ColumnEdit& column) {
  const int scale = column.source.scale.value_or(0);
  if (scale >= column.old_scale) return name;
  // A cast cuts the further digits off. The sum is exact, which round() is not on an old server.
  return fmt::format("{0} + toDecimal128('0.{1}5', {2}) * (toInt8({0} > 0) - toInt8({0} < 0))", name,
                     std::string(scale, '0'), column.old_scale);
}

// ALTER TABLE serves where it is certain to work. Otherwise a table of the same design is filled out of
// sight, and takes the name in one step.
class ClickhouseEditor final : public TableEditor {
 public:
  explicit ClickhouseEditor(Dialect& dialect) : dialect_(dialect) {}

  std::vector<DeclaredColumn> declared_columns(const TableName& table) override {
    return ClickhouseDefinition(dialect_, table).stored_columns();
  }

  bool is_in_use(const Table& table, const std::string& column) override {
    return ClickhouseDefinition(dialect_, table.name).relies_on(column) ||
           std::ranges::any_of(views_on(table.name), [&](const View& view) {
             return mentions(tokens_of(view.select, Quoting::kBackslashes), column);
           });
  }

  DdlSteps alter(const TableEdit& edit) override {
    if (edit.empty()) return {};
    const ClickhouseDefinition definition(dialect_, edit.present.name);
    DdlSteps steps = can_alter(edit, definition) ? alter_in_place(edit, definition)
                                                 : rebuild(edit, definition, {copy_rows(edit, definition)});
    refresh_views(edit, steps);
    return steps;
  }

  DdlSteps alter_and_merge(const TableEdit& edit, const Merge& merge) override {
    const TableName& table = edit.present.name;
    const ClickhouseDefinition definition(dialect_, table);
    const bool stays =
        definition.has_replicas() ? can_alter(edit, definition) : edit.empty() && !edit.key().empty();
    DdlSteps steps;
    if (stays) {
      steps = alter_in_place(edit, definition);
      for (std::string& text : merge_in_place(edit, definition, merge))
        steps.push_back({std::move(text), table});
    } else {
      steps =
          rebuild(edit, definition,
                  insert_staged(next_name(edit), kVersionColumn, merge, pairing_of(edit, definition, merge)));
    }
    refresh_views(edit, steps);
    return steps;
  }

  [[nodiscard]] bool can_rescale(std::uint32_t digits) const override { return digits < 38; }
  [[nodiscard]] std::string as_real(const std::string& number) const override {
    return fmt::format("toFloat64({})", number);
  }

 private:
  struct View {
    TableName name;
    std::string select;
    bool is_materialized = false;
  };
  // Says where the rows of a staging table find the values of the user's columns. Each pair is a column's
  // name in `rows`, and its name after the edit.
  struct Pairing {
    std::string rows;
    std::vector<std::pair<std::string, std::string>> key;
    std::vector<std::pair<std::string, std::string>> own;
  };

  static TableName next_name(const TableEdit& edit) { return work_table_for(edit.present.name, "rebuilt"); }

  [[nodiscard]] std::string text(std::string_view value) const {
    return dialect_.literal({Value::Kind::kText, value});
  }

  bool is_modern() {
    if (!is_modern_)
      is_modern_ = std::stoi(dialect_.query("SELECT version()").at(0).at(0).value_or("0")) > 20;
    return *is_modern_;
  }

  bool can_alter(const TableEdit& edit, const ClickhouseDefinition& definition) {
    const std::vector<std::string> key = edit.key();
    const auto can_change = [&](const ColumnEdit& column) {
      if (column.name != column.from && edit.present.find_column(column.name)) return false;
      if (column.is_new()) return true;
      if (definition.relies_on(column.from)) return !column.is_renamed() && !column.is_retyped();
      const bool is_certain = column.conversion == Conversion::kExact ||
                              (definition.has_replicas() && column.conversion != Conversion::kFilled &&
                               column.conversion != Conversion::kRescaled);
      return is_modern() && is_certain && vector_of(edit, column) == nullptr &&
             std::ranges::count(key, column.name) == 0 && definition.indexes_on(column.from).empty();
    };
    return edit.key_change == KeyChange::kNone && edit.dropped.size() < edit.present.columns.size() &&
           !has_nested_names(edit) && std::ranges::all_of(edit.columns, can_change);
  }

  [[nodiscard]] DdlSteps alter_in_place(const TableEdit& edit, const ClickhouseDefinition& definition) const {
    const TableName& table = edit.present.name;
    DdlSteps steps;
    const auto alter = [&](const std::string& clause) {
      steps.push_back({fmt::format("ALTER TABLE {} {}", dialect_.qualified(table), clause), table});
    };
    for (const std::string& name : edit.dropped) {
      for (const std::string& index : definition.indexes_on(name))
        alter("DROP INDEX IF EXISTS " + dialect_.quote(index));
      alter("DROP COLUMN " + dialect_.quote(name));
    }
    for (const ColumnEdit& column : edit.columns) {
      const std::string name = dialect_.quote(column.name);
      // Rows that are there already read a column's default.
      if (column.is_new())
        alter(fmt::format("ADD COLUMN {} {}{}", name, column.type,
                          column.fill == "NULL" ? "" : " DEFAULT " + column.fill));
      if (column.is_renamed())
        alter(fmt::format("RENAME COLUMN {} TO {}", dialect_.quote(column.from), name));
      if (column.is_retyped()) alter(fmt::format("MODIFY COLUMN {} {}", name, column.type));
    }
    return steps;
  }

  // The statements in `fill` write to next_name().
  DdlSteps rebuild(const TableEdit& edit, const ClickhouseDefinition& definition,
                   std::vector<std::string> fill) {
    const TableName& table = edit.present.name;
    const TableName next = next_name(edit);
    if (definition.has_replicas()) {
      throw Error(
          "{} has a Replicated engine, and ClickHouse cannot alter it as the source's table was altered. "
          "Drop "
          "it on every replica, create it there with the source's new columns and key, and bootstrap it.",
          dialect_.qualified(table));
    }
    fill.insert(fill.begin(), dialect_.delete_all(next));
    DdlSteps steps = {{definition.create_edited(edit, next), next}, {.target_name = next, .before = fill}};
    const std::string uuid_query =
        fmt::format("SELECT uuid FROM system.tables WHERE database = {} AND name = {}", text(table.database),
                    text(table.table));
    // Only a database whose tables have UUIDs can exchange them.
    if (is_modern() && dialect_.query(uuid_query + " AND notEmpty(uuid)").size() == 1) {
      steps.push_back({.text = fmt::format("EXCHANGE TABLES {} AND {}", dialect_.qualified(table),
                                           dialect_.qualified(next)),
                       .target_name = table,
                       .probe = uuid_query});
      steps.push_back({"DROP TABLE " + dialect_.qualified(next), next});
      return steps;
    }
    const TableName old = work_table_for(table, "replaced");
    steps.push_back({fmt::format("RENAME TABLE {0} TO {1}, {2} TO {0}", dialect_.qualified(table),
                                 dialect_.qualified(old), dialect_.qualified(next)),
                     next});
    steps.push_back({"DROP TABLE " + dialect_.qualified(old), old});
    return steps;
  }

  [[nodiscard]] std::string converted(const TableEdit& edit, const ColumnEdit& column,
                                      const std::string& type) const {
    const bool is_nullable = type.find("Nullable(") != std::string::npos;
    std::string value = dialect_.quote(column.from);
    if (column.is_new() || column.conversion == Conversion::kFilled) {
      value = column.fill;
    } else if (const Column* const vector = vector_of(edit, column)) {
      value = dialect_.readable(*vector);
    } else if (column.conversion == Conversion::kRescaled) {
      value = rescaled_in_clickhouse(value, column);
    } else if (column.conversion != Conversion::kExact && type.find("Decimal") != std::string::npos &&
               is_exact_number(present_of(edit, column).type)) {
      // An old server refuses a number that is too large, even as text.
      value = fmt::format("if(abs(toFloat64({0})) < 1e{1}, {0}, NULL)", value,
                          digits_before_point(column.source));
    } else if (column.conversion != Conversion::kExact && type.find("String") == std::string::npos &&
               !type.starts_with("Array")) {
      // A cast from text to a nullable type gives NULL where it fails.
      value = fmt::format("CAST(toString({}) AS {})", value, is_nullable ? type : "Nullable(" + type + ')');
    }
    return fmt::format("CAST({} AS {})", is_nullable ? value : "assumeNotNull(" + value + ')', type);
  }

  [[nodiscard]] std::string copy_rows(const TableEdit& edit, const ClickhouseDefinition& definition) const {
    const bool was_keyed = !edit.present.row_key().empty();
    const bool is_rekeyed = edit.key_change != KeyChange::kNone && was_keyed && !edit.keeps_old_rows;
    InsertedColumns inserted;
    const auto add = [&](const ColumnEdit& column, const std::string& type) {
      const bool has_value = column.is_new() || column.conversion == Conversion::kFilled
                                 ? column.fill != "NULL"
                                 : column.conversion != Conversion::kDiscarded;
      if (has_value) inserted.add(dialect_.quote(column.name), converted(edit, column, type));
    };
    for (const DeclaredColumn& stored : definition.stored_columns()) {
      const ColumnEdit* const column = edit.edit_of(stored.name);
      if (column != nullptr && (column->is_retyped() || (column->conversion == Conversion::kFilled &&
                                                         !definition.relies_on(stored.name)))) {
        add(*column, column->is_retyped() ? column->type : stored.type);
      } else if (!edit.drops(stored.name)) {
        // In a log, rows with one version would merge.
        const bool is_renumbered = is_rekeyed && edit.key().empty() && stored.name == kVersionColumn;
        inserted.add(dialect_.quote(column != nullptr ? column->name : stored.name),
                     is_renumbered ? "toUInt64(rowNumberInAllBlocks())" : dialect_.quote(stored.name));
      }
    }
    for (const ColumnEdit& column : edit.columns) {
      if (column.is_new()) add(column, column.type);
    }
    // Of two rows with one version the later one counts, and a copy of both would lose their order.
    return inserted.statement(
        dialect_.qualified(next_name(edit)),
        is_rekeyed ? dialect_.plain_rows(edit.present) : dialect_.qualified(edit.present.name) + " FINAL");
  }

  // The rows are paired by the table's old key, if that has kept its values.
  [[nodiscard]] Pairing pairing_of(const TableEdit& edit, const ClickhouseDefinition& definition,
                                   const Merge& merge) const {
    const auto new_name = [&](const std::string& name) {
      const ColumnEdit* const column = edit.edit_of(name);
      return column != nullptr ? column->name : name;
    };
    const auto is_merged = [&](const std::string& name) {
      return std::ranges::count(merge.columns, new_name(name), &Column::name) > 0;
    };
    Pairing pairing{dialect_.plain_rows(edit.present)};
    for (const std::size_t index : edit.present.row_key()) {
      const std::string& name = edit.present.columns[index].name;
      if (edit.drops(name) || !is_merged(name)) return {};
      pairing.key.emplace_back(name, new_name(name));
    }
    for (const DeclaredColumn& stored : definition.stored_columns()) {
      const ColumnEdit* const column = edit.edit_of(stored.name);
      const bool is_emptied = column != nullptr && column->conversion == Conversion::kFilled &&
                              !definition.relies_on(stored.name);
      if (edit.present.find_column(stored.name) && !edit.drops(stored.name) && !is_merged(stored.name) &&
          !is_emptied)
        pairing.own.emplace_back(stored.name, new_name(stored.name));
    }
    return pairing;
  }

  [[nodiscard]] std::vector<std::string> insert_staged(const TableName& table, const std::string& version,
                                                       const Merge& merge, const Pairing& pairing) const {
    const std::string into = dialect_.qualified(table);
    const std::string staged = dialect_.current_rows(merge.staging);
    InsertedColumns inserted;
    for (const Column& column : merge.columns)
      inserted.add(dialect_.quote(column.name), dialect_.quote(column.name));
    inserted.add(kVersionColumn, version);
    inserted.add(kDeletedColumn, kDeletedColumn);
    if (pairing.key.empty() || pairing.own.empty()) return {inserted.statement(into, staged)};

    std::vector<std::string> old_key;
    std::vector<std::string> new_key;
    for (const auto& [old_name, new_name] : pairing.key) {
      old_key.push_back(fmt::format("hex(toString({}))", dialect_.quote(old_name)));
      new_key.push_back(fmt::format("hex(ifNull(toString({}), ''))", dialect_.quote(new_name)));
    }
    const std::string old_text = fmt::format("concat({}, '.')", fmt::join(old_key, ", '.', "));
    const std::string new_text = fmt::format("concat({}, '.')", fmt::join(new_key, ", '.', "));
    InsertedColumns all = inserted;
    for (const auto& [old_name, new_name] : pairing.own)
      all.add(dialect_.quote(new_name), dialect_.quote(old_name));
    return {
        fmt::format("INSERT INTO {} ({}) SELECT {} FROM (SELECT {}, {} AS rowcast_key FROM {}) AS staged ALL "
                    "INNER JOIN (SELECT {}, {} AS rowcast_key FROM {}) AS live USING rowcast_key",
                    into, fmt::join(all.names, ", "), fmt::join(all.aliases, ", "),
                    fmt::join(inserted.values, ", "), new_text, staged,
                    fmt::join(std::span(all.values).subspan(inserted.values.size()), ", "), old_text,
                    pairing.rows),
        inserted.statement(into, fmt::format("{} AND {} NOT IN (SELECT {} FROM {})", staged, new_text,
                                             old_text, pairing.rows))};
  }

  // The new rows come before the deletes, so that the table is never without rows.
  std::vector<std::string> merge_in_place(const TableEdit& edit, const ClickhouseDefinition& definition,
                                          const Merge& merge) {
    const TableName& table = edit.present.name;
    if (edit.key().empty())
      return {dialect_.delete_all(table), insert_staged(table, kVersionColumn, merge, {}).front()};
    const std::string version =
        fmt::format("toUInt64({})", new_row_version(dialect_.highest_version({{.name = table}}) + 1));
    Pairing pairing = pairing_of(edit, definition, merge);
    for (auto& [old_name, new_name] : pairing.own) old_name = new_name;
    std::vector<std::string> statements = insert_staged(table, version, merge, pairing);
    InsertedColumns deleted;
    for (const Column& column : merge.columns)
      deleted.add(dialect_.quote(column.name), dialect_.quote(column.name));
    deleted.add(kVersionColumn, version);
    deleted.add(kDeletedColumn, "toUInt8(1)");
    statements.push_back(deleted.statement(
        dialect_.qualified(table), fmt::format("{} AND {} < {}", pairing.rows, kVersionColumn, version)));
    return statements;
  }

  // Each view comes after those that it reads.
  std::vector<View> views_on(const TableName& table) {
    std::vector<View> others;
    for (const auto& row :
         dialect_.query("SELECT database, name, engine, create_table_query FROM system.tables "
                        "WHERE engine IN ('View', 'MaterializedView') AND lower(database) "
                        "NOT IN ('system', 'information_schema')")) {
      const std::string sql = row[3].value_or("");
      const std::vector<SqlToken> tokens = tokens_of(sql, Quoting::kBackslashes);
      const auto as = std::ranges::find_if(
          tokens, [](const SqlToken& token) { return token.depth == 0 && token.is("AS"); });
      others.push_back({{row[0].value_or(""), row[1].value_or("")},
                        text_of(SqlTokens(as, tokens.end())),
                        row[2] != "View"});
    }
    std::vector<View> found;
    for (std::size_t i = 0; i <= found.size(); ++i) {
      const TableName read = i == 0 ? table : found[i - 1].name;
      const auto readers = std::stable_partition(others.begin(), others.end(), [&](const View& view) {
        const std::vector<SqlToken> tokens = tokens_of(view.select, Quoting::kBackslashes);
        return !mentions(tokens, read.table) ||
               (view.name.database != read.database && !mentions(tokens, read.database));
      });
      found.insert(found.end(), readers, others.end());
      others.erase(readers, others.end());
    }
    return found;
  }

  // A view keeps the columns and types that its query had when it was made, and would cast the new values.
  void refresh_views(const TableEdit& edit, DdlSteps& steps) {
    if (edit.dropped.empty() && std::ranges::all_of(edit.columns, &ColumnEdit::is_new)) return;
    for (const View& view : views_on(edit.present.name)) {
      if (view.is_materialized) continue;
      const std::string name = dialect_.qualified(view.name);
      if (is_modern()) {
        steps.push_back({.text = fmt::format("CREATE OR REPLACE VIEW {} {}", name, view.select),
                         .target_name = edit.present.name,
                         .need = StepNeed::kWanted});
        continue;
      }
      const std::string next = dialect_.qualified(work_table_for(view.name, "rebuilt"));
      const std::string old = dialect_.qualified(work_table_for(view.name, "replaced"));
      steps.push_back({.text = fmt::format("RENAME TABLE {0} TO {1}, {2} TO {0}", name, old, next),
                       .target_name = edit.present.name,
                       .before = {"DROP TABLE IF EXISTS " + old,
                                  fmt::format("CREATE VIEW IF NOT EXISTS {} {}", next, view.select)},
                       .after = "DROP TABLE " + old,
                       .need = StepNeed::kWanted});
    }
  }

  Dialect& dialect_;
  std::optional<bool> is_modern_;  // It can rename and retype a column, and replace a view.
};

}  // namespace

std::unique_ptr<TableEditor> make_clickhouse_editor(Dialect& dialect) {
  return std::make_unique<ClickhouseEditor>(dialect);
}

}  // namespace rowcast::sql
