#include "table_editor.h"

#include <fmt/format.h>

#include <deque>

#include "../migrations/sql_tokens.h"
#include "definition_text.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

// An entry of sqlite_master. Its tokens borrow from it, so it stays where it is made.
struct SqliteObject {
  std::string type;
  std::string name;
  std::string table;
  std::string sql;
  std::vector<SqlToken> tokens;

  [[nodiscard]] bool belongs_to(const std::string& owner) const { return equals_ignoring_case(table, owner); }
  [[nodiscard]] bool names(const std::string& other) const {
    return std::ranges::any_of(
        tokens, [&](const SqlToken& token) { return equals_ignoring_case(token.name, other); });
  }
};

bool selects_all_columns(SqlTokens view) {
  return std::ranges::adjacent_find(view, [](const SqlToken& first, const SqlToken& second) {
           return second.is("*") && (first.is("SELECT") || first.is("DISTINCT") || first.is("ALL") ||
                                     first.is(",") || first.is("."));
         }) != view.end();
}

// A decimal is text here, so its digits are rounded as one integer.
std::string rescaled_in_sqlite(const std::string& name, const ColumnEdit& column) {
  const int scale = column.source.scale.value_or(0);
  const auto power = [](int digits) { return '1' + std::string(digits, '0'); };
  const std::string digits = fmt::format("CAST(replace({}, '.', '') AS INTEGER)", name);
  const std::string size =
      scale >= column.old_scale
          ? fmt::format("(abs({}) * {})", digits, power(scale - column.old_scale))
          : fmt::format("((abs({0}) + {1} / 2) / {1})", digits, power(column.old_scale - scale));
  if (scale == 0) return fmt::format("iif({0} < 0, -{1}, {1})", digits, size);
  return fmt::format(
      "iif({0} IS NULL, NULL, printf('%s%d.%0{3}d', iif({1} < 0 AND {2} > 0, '-', ''), {2} / {4}, {2} % "
      "{4}))",
      name, digits, size, scale, power(scale));
}

// SQLite cannot change a type or a key. The table is then made anew from its own CREATE statement, in the
// same transaction, and gets its indexes and triggers back.
class SqliteEditor final : public InPlaceEditor {
 public:
  explicit SqliteEditor(InPlaceDialect& dialect) : InPlaceEditor(dialect, "IS") {}

  std::vector<DeclaredColumn> declared_columns(const TableName& table) override {
    const std::deque<SqliteObject> objects = objects_around(table);
    const TableText definition = definition_of(objects, table);
    std::vector<DeclaredColumn> columns;
    for (const auto& row : dialect_.query(fmt::format(
             "SELECT cid, name FROM pragma_table_xinfo({}) WHERE hidden = 0", text(table.table)))) {
      const SqlTokens element = definition.elements.at(std::stoul(row[0].value_or("0")));
      columns.push_back({row[1].value_or(""), text_of(element.subspan(1, end_of_sqlite_type(element) - 1))});
    }
    return columns;
  }

  bool is_in_use(const Table& table, const std::string& column) override {
    const std::deque<SqliteObject> objects = objects_around(table.name);
    const bool is_in_an_object = std::ranges::any_of(objects, [&](const SqliteObject& object) {
      return (object.type == "view" || object.type == "trigger") && object.names(column);
    });
    const TableText definition = definition_of(objects, table.name);
    for (std::size_t i = 0; i < definition.elements.size(); ++i) {
      const SqlTokens element = definition.elements[i];
      const bool is_column = i < table.columns.size();
      if (is_column ? table.columns[i].name == column : find_primary(element) < element.size()) continue;
      if (mentions(element.subspan(is_column ? end_of_sqlite_type(element) : 0), column)) return true;
    }
    return is_in_an_object;
  }

  DdlSteps alter(const TableEdit& edit) override {
    if (edit.empty()) return {};
    const TableName& table = edit.present.name;
    std::deque<SqliteObject> objects = objects_around(table);
    DdlSteps steps;
    for (SqliteObject& object : objects) {
      if (!covers_dropped_column(object, edit)) continue;
      steps.push_back({"DROP INDEX " + dialect_.quote(object.name), table});
      object.sql.clear();
    }
    if (edit.key_change != KeyChange::kNone || std::ranges::any_of(edit.columns, &ColumnEdit::is_retyped)) {
      rebuild(edit, objects, steps);
    } else {
      add_columns(edit, steps);
    }
    for (const SqliteObject& object : objects) pin_column_names(object, objects, edit, steps);
    // With this setting, a view that is broken already does not stop the change.
    for (DdlStep& step : finish_names(edit)) {
      step.before = {"PRAGMA writable_schema = ON"};
      step.after = "PRAGMA writable_schema = OFF";
      steps.push_back(std::move(step));
    }
    return steps;
  }

  [[nodiscard]] bool can_rescale(std::uint32_t digits) const override { return digits <= 18; }

  // The length of a text ends at its first NUL.
  [[nodiscard]] std::string length_of(const std::string& text) const override {
    return fmt::format("length(iif(instr({0}, char(0)), CAST({0} AS BLOB), {0}))", text);
  }

 private:
  [[nodiscard]] std::string exact_form(const Column& /*column*/, const std::string& value) const override {
    return fmt::format("iif(typeof({0}) = 'text', 't' || hex({0}), quote({0}))", value);
  }

  // The halves keep the expression of a wide table shallow.
  [[nodiscard]] std::string digest_of(std::span<const std::string> forms) const override {
    if (forms.size() == 1) return forms.front();
    return fmt::format("({} || ',' || {})", digest_of(forms.first(forms.size() / 2)),
                       digest_of(forms.subspan(forms.size() / 2)));
  }

  // Returns the table, its indexes and triggers, and the views and triggers that lead to it.
  std::deque<SqliteObject> objects_around(const TableName& table) {
    Rows rows = dialect_.query(fmt::format(
        "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE sql IS NOT NULL AND (tbl_name = "
        "{} COLLATE NOCASE OR type IN ('view', 'trigger')) ORDER BY rowid",
        text(table.table)));
    std::deque<SqliteObject> objects;
    for (std::vector<std::string> names = {table.table}; !names.empty();) {
      const std::string name = std::move(names.back());
      names.pop_back();
      for (auto& row : rows) {
        if (!row[3]) continue;
        SqliteObject& object = objects.emplace_back(
            SqliteObject{row[0].value_or(""), row[1].value_or(""), row[2].value_or(""), row[3].value_or("")});
        object.tokens = tokens_of(object.sql, Quoting::kDoubledQuotes);
        if (!object.belongs_to(name) && !object.names(name)) {
          objects.pop_back();
          continue;
        }
        row[3].reset();
        if (object.type == "view") names.push_back(object.name);
      }
    }
    return objects;
  }

  [[nodiscard]] TableText definition_of(const std::deque<SqliteObject>& objects,
                                        const TableName& table) const {
    const auto found = std::ranges::find(objects, "table", &SqliteObject::type);
    if (found == objects.end())
      throw TargetRefused("{} is no table, so its columns cannot be changed", dialect_.qualified(table));
    return TableText(found->tokens);
  }

  static bool covers_dropped_column(const SqliteObject& index, const TableEdit& edit) {
    const SqlTokens parts(std::ranges::find(index.tokens, "(", &SqlToken::text), index.tokens.end());
    return index.type == "index" &&
           std::ranges::any_of(edit.dropped, [&](const std::string& name) { return mentions(parts, name); });
  }

  void add_columns(const TableEdit& edit, DdlSteps& steps) const {
    for (const ColumnEdit& column : edit.columns) {
      if (!column.is_new()) continue;
      const std::string name = interim_name(edit, column);
      steps.push_back(
          alter_step(edit.present.name, fmt::format("ADD COLUMN {} {}", dialect_.quote(name), column.type)));
      if (column.fill != "NULL") steps.push_back(update_step(edit.present.name, name, column.fill));
    }
  }

  [[nodiscard]] std::string edited_elements(const TableEdit& edit, const TableText& definition) const {
    const std::vector<Column>& present = edit.present.columns;
    // A column's new collation must not become that of the key.
    const bool replaces_key = edit.key_change != KeyChange::kNone ||
                              std::ranges::any_of(edit.columns, [&](const ColumnEdit& column) {
                                return column.is_retyped() && edit.keyed.find_column(column.name);
                              });
    std::vector<std::string> elements;
    for (std::size_t i = 0; i < present.size(); ++i) {
      const SqlTokens element = definition.elements.at(i);
      const SqlTokens constraints = element.subspan(end_of_sqlite_type(element));
      const ColumnEdit* const column = edit.edit_of(present[i].name);
      elements.push_back(fmt::format("{} {}",
                                     column != nullptr && column->is_retyped()
                                         ? dialect_.quote(column->from) + ' ' + column->type
                                         : text_of(element.first(end_of_sqlite_type(element))),
                                     replaces_key ? without_primary_key(constraints) : text_of(constraints)));
    }
    for (const ColumnEdit& column : edit.columns) {
      if (column.is_new()) elements.push_back(dialect_.quote(interim_name(edit, column)) + ' ' + column.type);
    }
    for (const SqlTokens element : std::span(definition.elements).subspan(present.size())) {
      if (!replaces_key || find_primary(element) == element.size()) elements.push_back(text_of(element));
    }
    if (replaces_key && !edit.key().empty())
      elements.push_back(fmt::format("PRIMARY KEY ({})", dialect_.key_list(interim_key(edit))));
    return fmt::format("{}", fmt::join(elements, ", "));
  }

  [[nodiscard]] std::string copy_rows(const TableEdit& edit, const TableName& next) const {
    const Table keyed = interim_key(edit);
    std::vector<std::string> names;
    std::vector<std::string> values;
    std::string condition = "1";
    const auto add = [&](const std::string& name, std::string value, const ColumnEdit* column) {
      if (edit.key_change == KeyChange::kPurges && keyed.find_column(name)) {
        condition += fmt::format(" AND {} IS NOT NULL", value);
        // An integer key refuses any other value.
        if (column != nullptr && column->type == "integer") value = fmt::format("CAST({} AS INTEGER)", value);
      }
      names.push_back(dialect_.quote(name));
      values.push_back(std::move(value));
    };
    for (const Column& present : edit.present.columns) {
      const ColumnEdit* const column = edit.edit_of(present.name);
      const std::string name = dialect_.quote(present.name);
      const bool rescales = column != nullptr && column->conversion == Conversion::kRescaled;
      if (!present.generated) add(present.name, rescales ? rescaled_in_sqlite(name, *column) : name, column);
    }
    for (const ColumnEdit& column : edit.columns) {
      if (column.is_new()) add(interim_name(edit, column), column.fill, &column);
    }
    return fmt::format("INSERT {}INTO {} ({}) SELECT {} FROM {} WHERE {}",
                       edit.key_change == KeyChange::kPurges ? "OR IGNORE " : "", dialect_.qualified(next),
                       fmt::join(names, ", "), fmt::join(values, ", "), dialect_.qualified(edit.present.name),
                       condition);
  }

  void rebuild(const TableEdit& edit, const std::deque<SqliteObject>& objects, DdlSteps& steps) const {
    const TableName& table = edit.present.name;
    const TableName next = work_table_for(table, "rebuilt");
    const TableText definition = definition_of(objects, table);
    steps.push_back({fmt::format("CREATE TABLE {} ({}) {}", dialect_.qualified(next),
                                 edited_elements(edit, definition), text_of(definition.tail)),
                     table});
    steps.push_back({copy_rows(edit, next), table});
    steps.push_back({"DROP TABLE " + dialect_.qualified(table), table});
    // The legacy rename leaves views alone, which would otherwise fail for want of the table.
    DdlStep& rename = steps.emplace_back(alter_step(next, "RENAME TO " + dialect_.qualified(table)));
    rename.before = {"PRAGMA legacy_alter_table = ON"};
    rename.after = "PRAGMA legacy_alter_table = OFF";
    for (const SqliteObject& object : objects) {
      if (object.type != "table" && object.belongs_to(table.table)) steps.push_back({object.sql, table});
    }
  }

  // SQLite renames a column inside the views too, and so would rename the views' own columns.
  void pin_column_names(const SqliteObject& view, const std::deque<SqliteObject>& objects,
                        const TableEdit& edit, DdlSteps& steps) {
    const bool is_affected = std::ranges::any_of(edit.columns, [&](const ColumnEdit& column) {
      return column.is_renamed() && view.names(column.from);
    });
    const auto as = std::ranges::find_if(view.tokens, [](const SqlToken& token) { return token.is("AS"); });
    if (view.type != "view" || !is_affected || selects_all_columns(view.tokens) || std::prev(as)->is(")"))
      return;
    std::vector<std::string> names;
    try {
      for (const auto& row :
           dialect_.query(fmt::format("SELECT name FROM pragma_table_info({})", text(view.name))))
        names.push_back(dialect_.quote(row[0].value_or("")));
    } catch (const TargetRefused&) {
      return;  // The view is broken already.
    }
    const TableName name{"", view.name};
    steps.push_back({"DROP VIEW " + dialect_.qualified(name), name});
    steps.push_back({fmt::format("CREATE VIEW {} ({}) {}", dialect_.qualified(name), fmt::join(names, ", "),
                                 text_of(SqlTokens(as, view.tokens.end()))),
                     name});
    for (const SqliteObject& object : objects) {
      if (object.type == "trigger" && object.belongs_to(view.name)) steps.push_back({object.sql, name});
    }
  }
};

}  // namespace

std::unique_ptr<TableEditor> make_sqlite_editor(InPlaceDialect& dialect) {
  return std::make_unique<SqliteEditor>(dialect);
}

}  // namespace rowcast::sql
