#include <algorithm>
#include <map>
#include <set>

#include "ddl.h"
#include "foreign_key_rules.h"
#include "reshape.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

using enum DdlChange::Kind;
using TablePointer = std::shared_ptr<const Table>;

void require_sure_labels(const Table& table) {
  for (const Column& column : table.columns) {
    if (!column.doubtful_labels().empty()) {
      throw Error("the server may have logged '?' for a character in a label of column {}",
                  quote_identifier(column.name));
    }
  }
}

// MariaDB rewrites the expressions that name a renamed column.
void settle_generated_columns(Table& table, const Renaming& renaming) {
  std::set<std::string> names;
  for (Column& column : table.columns) {
    if (column.generated_from.empty()) continue;
    if (names.empty()) {
      for (const Column& each : table.columns) names.insert(fold_case(each.name));
    }
    std::set<std::string> read;
    for (const std::string& word : column.generated_from) {
      if (names.contains(word)) read.insert(word);
      if (const auto renamed = renaming.columns.find(word); renamed != renaming.columns.end())
        read.insert(fold_case(renamed->second));
    }
    column.generated_from.assign(read.begin(), read.end());
  }
}

void settle_details(Table& table) {
  // Spider keeps its settings there, which can include a password.
  if (table.engine == "spider") table.comment.clear();
  const auto lacks_collation = [](const Column& column) {
    return is_collated(column) && column.collation.empty();
  };
  if (table.details == Details::kKnown && std::ranges::any_of(table.columns, lacks_collation))
    table.details = Details::kUnknown;
}

class Applier {
 public:
  Applier(const Ddl& ddl, Schema& schema) : ddl_(ddl), schema_(schema), name_(stored_name(ddl.name)) {}

  DdlOutcome apply() {
    switch (ddl_.kind) {
      case Ddl::Kind::kUnnamed:
        schema_.clear();
        outcome_.forgotten.push_back({{}, ddl_.failure.value_or("")});
        break;
      case Ddl::Kind::kCreateDatabase:
        create_database();
        break;
      case Ddl::Kind::kAlterDatabase:
        alter_database();
        break;
      case Ddl::Kind::kDropDatabase:
        drop_database();
        break;
      case Ddl::Kind::kCreateTable:
        create_table();
        break;
      case Ddl::Kind::kAlterTable:
      case Ddl::Kind::kQuietAlter:
        alter_table();
        break;
      case Ddl::Kind::kDropTables:
        drop_tables();
        break;
      case Ddl::Kind::kRenameTables:
        for (const auto& [from, to] : ddl_.renames) rename_table(from, to);
        break;
    }
    for (auto& follower : followers_) outcome_.followers.push_back(std::move(follower.second));
    return std::move(outcome_);
  }

 private:
  // Spells the name as the server would for a new object.
  [[nodiscard]] TableName new_name(const TableName& name) const {
    if (schema_.lower_case_table_names() == 1) return schema_.key_of(name);
    const auto database = schema_.find_database(name.database);
    return {database ? database->name : name.database, name.table};
  }

  [[nodiscard]] TableName stored_name(const TableName& name) const {
    const TablePointer table = schema_.find(name);
    return table ? table->name : new_name(name);
  }

  // An empty name stands for the server.
  [[nodiscard]] TextRules rules_of(const std::string& database_name) const {
    if (database_name.empty()) return {ddl_.context.server_charset, ddl_.context.server_collation};
    const auto database = schema_.find_database(database_name);
    return database ? TextRules{database->charset, database->collation} : TextRules();
  }

  [[nodiscard]] Database edited_database(const TextRules& present) const {
    if (ddl_.failure) return {name_.database};
    TextRules rules = chosen_rules(ddl_.edits.charset, present, rules_of(""), ddl_.context);
    return {name_.database, rules.charset, std::move(rules.collation)};
  }

  void create_database() {
    if (ddl_.conditional && schema_.find_database(name_.database)) return;
    const Database database = edited_database(rules_of(""));
    DdlChange change{kDatabaseCreate, name_, name_, database.charset};
    if (!ddl_.conditional) {
      change.dropped = schema_.tables_in(name_.database);  // MariaDB's OR REPLACE drops them.
      schema_.erase_database(name_.database);
    }
    schema_.put(database);
    outcome_.changes.push_back(std::move(change));
  }

  void alter_database() {
    const bool changes_charset = ddl_.failure || ddl_.edits.charset.given();
    const Database database = edited_database(rules_of(name_.database));
    if (changes_charset || (ddl_.edits.charset.collation.given() && database.charset != nullptr))
      schema_.put(database);
    outcome_.changes.push_back({kDatabaseAlter, name_, name_, changes_charset ? database.charset : nullptr});
  }

  void drop_database() {
    DdlChange change{.kind = kDatabaseDrop,
                     .name = name_,
                     .new_name = name_,
                     .dropped = schema_.tables_in(name_.database)};
    const bool known = schema_.find_database(name_.database) || !change.dropped.empty();
    schema_.erase_database(name_.database);
    if (known || !ddl_.conditional) outcome_.changes.push_back(std::move(change));
  }

  [[nodiscard]] Table edited(Table table, const TableEdits& edits) {
    const std::vector<Column> old_columns = table.columns;
    const auto chosen = [&](const CharsetChoice& choice, const std::string& database) {
      return chosen_rules(choice, {table.charset, table.collation}, rules_of(database), ddl_.context);
    };
    const bool converts = edits.convert_to.given();
    const TextRules converted = chosen(edits.convert_to, conversion_database(ddl_));
    // Only MariaDB lets the two differ.
    const TextRules rules = converts && !(edits.charset.given() && ddl_.context.server.mariadb)
                                ? converted
                                : chosen(edits.charset, name_.database);
    table.charset = rules.charset;
    table.collation = rules.collation;
    table.comment = edits.comment.value_or(table.comment);
    const bool had_generated_key = has_generated_key(table, ddl_.context.server);
    table.engine = edits.engine.value_or(table.engine);
    const bool keeps_row_id_first = had_generated_key && has_generated_key(table, ddl_.context.server);
    table.system_versioned = edits.system_versioned.value_or(table.system_versioned);
    table.sequence = edits.sequence.value_or(table.sequence);
    const Successors successors =
        reshape_columns(table, edits, {ddl_.context, rules, converts, converted, keeps_row_id_first});
    reshape_keys(table, edits, successors, ddl_.context);
    trace_origins(old_columns, table, edits, successors);
    return table;
  }

  // Keys also follow a column that is dropped and added again, but its values do not.
  void trace_origins(const std::vector<Column>& old_columns, const Table& table, const TableEdits& edits,
                     const Successors& successors) {
    origins_.assign(table.columns.size(), std::nullopt);
    for (std::size_t i = 0; i < old_columns.size(); ++i) {
      const std::string name = fold_case(old_columns[i].name);
      const auto successor = successors.find(name);
      const bool is_dropped = std::ranges::any_of(edits.column_edits, [&](const ColumnEdit& edit) {
        return edit.kind == ColumnEdit::Kind::kDrop && fold_case(edit.name) == name;
      });
      const auto column =
          is_dropped || successor == successors.end() ? std::nullopt : table.find_column(successor->second);
      if (column) origins_[*column] = i;
    }
  }

  // Stores what the edits make of `base` under that name. Null, and the name unknown, if that cannot be told.
  TablePointer define(const TableName& name, const Table* base, const TableEdits& edits) {
    schema_.erase(name);
    try {
      if (ddl_.failure) throw Error("{}", *ddl_.failure);
      if (base == nullptr) return nullptr;
      Table table = edited(*base, edits);
      if (ddl_.server_written) require_sure_labels(table);
      const Renaming renaming(base->name, name, edits);
      reshape_foreign_keys(table, edits, renaming, schema_, ddl_.context);
      settle_generated_columns(table, renaming);
      settle_details(table);
      table.name = name;
      schema_.put(std::move(table));
    } catch (const Error& error) {
      outcome_.forgotten.push_back({name, error.what()});
    }
    return schema_.find(name);
  }

  // Call it once the table has left its old name, so that a reference to itself does not follow twice.
  void move_children(const Renaming& renaming, const TablePointer& parent) {
    followers_.erase(schema_.key_of(renaming.from));
    // InnoDB does not hear of what happens to a table of another engine.
    if (parent && !engine_keeps_foreign_keys(parent->engine)) return;
    if (renaming.from == renaming.to && renaming.columns.empty()) return;
    for (const TablePointer& before : schema_.children_of(renaming.from)) {
      Table child = *before;
      if (!ddl_.failure) {
        follow_parent(child, renaming, schema_);
      } else if (child.details == Details::kKnown) {
        child.details = Details::kUnknown;
      }
      if (child == *before) continue;
      schema_.put(std::move(child));
      DdlChange change{kIndex, before->name, before->name, nullptr, before};
      for (std::size_t i = 0; i < before->columns.size(); ++i) change.origins.emplace_back(i);
      followers_.try_emplace(schema_.key_of(before->name), std::move(change)).first->second.after =
          schema_.find(before->name);
    }
  }

  void create_copy(const TableName& name, const TablePointer& source) {
    const TablePointer before = schema_.find(name);
    Table copy = source ? *source : Table();
    copy.foreign_keys.clear();
    if (copy.details == Details::kOverdue) copy.details = Details::kUnknown;
    const TablePointer after = define(name, source ? &copy : nullptr, {.rewrites_definition = true});
    outcome_.changes.push_back({kTableCreate, name, name, nullptr, before, after});
  }

  void create_table() {
    const TablePointer before = schema_.find(name_);
    if (ddl_.conditional && before) return;
    const TableName name = new_name(ddl_.name);
    if (ddl_.like) return create_copy(name, schema_.find(*ddl_.like));
    const TextRules rules = rules_of(name.database);
    const Table empty{
        .name = name, .charset = rules.charset, .collation = rules.collation, .details = Details::kKnown};
    outcome_.changes.push_back({kTableCreate, name, name, nullptr, before, define(name, &empty, ddl_.edits)});
  }

  void alter_table() {
    const TablePointer before = schema_.find(name_);
    if (ddl_.conditional && !before) return;
    const TableName name = ddl_.renames.empty() ? name_ : new_name(ddl_.renames.front().second);
    schema_.erase(name_);
    move_children(Renaming(name_, name, ddl_.edits), before);
    const TablePointer after = define(name, before.get(), ddl_.edits);
    outcome_.changes.push_back({ddl_.kind == Ddl::Kind::kQuietAlter ? kIndex : kTableAlter, name_, name,
                                nullptr, before, after, origins_});
    outcome_.changes.back().may_delete_rows = ddl_.ignores;
    for (const ColumnSpec& spec : ddl_.edits.columns) {
      const auto column =
          after && spec.replaces ? after->find_column_in_any_case(spec.column.name) : std::nullopt;
      if (column) outcome_.changes.back().redefined.push_back(*column);
    }
    if (ddl_.split_off) create_copy(new_name(*ddl_.split_off), after);
    drop_tables();
  }

  void drop_tables() {
    for (const TableName& written : ddl_.dropped) {
      const TableName name = stored_name(written);
      const TablePointer before = schema_.find(name);
      schema_.erase(name);
      if (before || !ddl_.conditional) outcome_.changes.push_back({kTableDrop, name, name, nullptr, before});
    }
  }

  void rename_table(const TableName& from, const TableName& to) {
    const TablePointer before = schema_.find(from);
    if (ddl_.conditional && !before) return;
    DdlChange change{kTableAlter, stored_name(from), new_name(to), nullptr, before};
    schema_.erase(from);
    move_children(Renaming(change.name, change.new_name, {}), before);
    change.after = define(change.new_name, before.get(), {});
    change.origins = origins_;
    for (DdlChange& earlier : outcome_.changes)
      earlier.is_replaced |= schema_.key_of(earlier.name) == schema_.key_of(change.new_name);
    outcome_.changes.push_back(std::move(change));
  }

  const Ddl& ddl_;
  Schema& schema_;
  TableName name_;
  DdlOutcome outcome_;
  std::map<TableName, DdlChange> followers_;         // Each stands under the key of its table.
  std::vector<std::optional<std::size_t>> origins_;  // They belong to the table that was last edited.
};

}  // namespace

DdlOutcome apply(const Statement& statement, Schema& schema) {
  return statement.ddl ? Applier(*statement.ddl, schema).apply() : DdlOutcome{};
}

}  // namespace rowcast
