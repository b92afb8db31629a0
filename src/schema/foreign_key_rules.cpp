#include "foreign_key_rules.h"

#include <algorithm>
#include <charconv>

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

// It bounds the work for one statement. Each foreign key on other columns needs one of a table's 64 keys.
constexpr std::size_t kMaxForeignKeys = 4096;
constexpr std::uint32_t kFirstWithDictionary = 80000;

void rename_columns(std::vector<std::string>& names, const Renaming& renaming) {
  for (std::string& name : names) {
    if (const auto found = renaming.columns.find(fold_case(name)); found != renaming.columns.end())
      name = found->second;
  }
}

// Spells the names as the table does, and returns whether it has them all.
bool respell(std::vector<std::string>& names, const Table& table) {
  return std::ranges::all_of(names, [&](std::string& name) {
    const auto column = table.find_column_in_any_case(name);
    if (column) name = table.columns[*column].name;
    return column.has_value();
  });
}

class ForeignKeyReshaper {
 public:
  ForeignKeyReshaper(Table& table, const Renaming& renaming, const Schema& schema,
                     const ServerVersion& server)
      : table_(table), renaming_(renaming), schema_(schema), server_(server) {}

  void reshape(const TableEdits& edits) {
    if (keys_.size() + edits.foreign_keys.size() > kMaxForeignKeys)
      throw Error("it has more than {} foreign keys", kMaxForeignKeys);
    for (const ForeignKey& key : keys_) last_number_ = std::max(last_number_, number_in(key.name));
    for (const DroppedForeignKey& dropped : edits.dropped_foreign_keys) {
      if (!dropped.conditional && !has(dropped.name)) doubt();
    }
    for (const DroppedForeignKey& dropped : edits.dropped_foreign_keys) drop(dropped.name);
    for (const std::string& name : edits.dropped_constraints) drop(name);
    for (ForeignKey& key : keys_) rename_columns(key.columns, renaming_);
    follow_parent(table_, renaming_, schema_);
    for (const ForeignKeySpec& spec : edits.foreign_keys) add(spec);
    if (!engine_keeps_foreign_keys(table_.engine)) keys_.clear();
    std::vector<ForeignKey> kept;
    for (ForeignKey& key : keys_) {
      if (!respell(key.columns, table_)) continue;
      if (const auto suffix = generated_suffix(key.name)) key.name = stem_of(renaming_.to) + *suffix;
      kept.push_back(std::move(key));
    }
    std::ranges::stable_sort(kept, {}, &ForeignKey::name);
    keys_ = std::move(kept);
  }

 private:
  static std::string stem_of(const TableName& name) { return name.table + "_ibfk_"; }

  [[nodiscard]] bool is_same(const TableName& one, const TableName& other) const {
    return schema_.key_of(one) == schema_.key_of(other);
  }

  // MySQL 8 looks for a parent in the database to which the statement moves the child.
  [[nodiscard]] TableName parent_of(TableName written) const {
    const bool renames_first = !server_.mariadb && server_.number >= kFirstWithDictionary;
    if (written.database.empty()) written.database = (renames_first ? renaming_.to : renaming_.from).database;
    if (is_same(written, renaming_.from)) return renaming_.to;
    return schema_.lower_case_table_names() == 1 ? schema_.key_of(written) : written;
  }

  // The servers take any name that starts like a generated one for such a name, and rename it with its table.
  [[nodiscard]] std::optional<std::string> generated_suffix(const std::string& name) const {
    const std::string stem = stem_of(renaming_.from);
    if (name.size() <= stem.size() || !is_own_stem(name.substr(0, stem.size()))) return std::nullopt;
    return name.substr(stem.size());
  }

  [[nodiscard]] bool is_own_stem(const std::string& text) const {
    return schema_.key_of({"", text}) == schema_.key_of({"", stem_of(renaming_.from)});
  }

  // Returns 0 for a name that does not count as a generated one.
  [[nodiscard]] std::uint64_t number_in(const std::string& name) const {
    const std::string digits = generated_suffix(name).value_or("0");
    std::uint64_t number = 0;
    const char* const end = digits.data() + digits.size();
    return !digits.starts_with('0') && std::from_chars(digits.data(), end, number).ptr == end ? number : 0;
  }

  [[nodiscard]] auto named(const std::string& name) const {
    return [folded = fold_case(name)](const ForeignKey& key) { return fold_case(key.name) == folded; };
  }

  [[nodiscard]] bool has(const std::string& name) const { return std::ranges::any_of(keys_, named(name)); }
  void drop(const std::string& name) { std::erase_if(keys_, named(name)); }

  void doubt() {
    if (table_.details == Details::kKnown && engine_keeps_foreign_keys(table_.engine))
      table_.details = Details::kUnknown;
  }

  // Without a CONSTRAINT name, some servers take the name of the index. MySQL 5.7 and MariaDB always do so
  // when they alter a table in place, which the binlog does not tell.
  std::string name_for(const ForeignKeySpec& spec) {
    constexpr std::uint32_t kFirstToIgnoreIndexNames = 80016;
    const bool takes_index_name = server_.mariadb || (server_.number >= kFirstWithDictionary &&
                                                      server_.number < kFirstToIgnoreIndexNames);
    if (!spec.key.name.empty()) return spec.key.name;
    if (takes_index_name && !spec.index_name.empty()) return spec.index_name;
    // For a column's own clause, MariaDB counts from the start.
    std::uint64_t number = server_.mariadb && spec.is_inline ? 0 : last_number_;
    std::string name;
    do {
      name = stem_of(renaming_.from) + std::to_string(++number);
    } while (has(name));
    last_number_ = std::max(last_number_, number);
    return name;
  }

  void add(const ForeignKeySpec& spec) {
    ForeignKey key = spec.key;
    key.name = name_for(spec);
    if (spec.conditional && has(key.name)) return;
    drop(key.name);
    key.parent = parent_of(key.parent);
    const std::shared_ptr<const Table> other = schema_.find(key.parent);
    const Table* const parent = is_same(key.parent, renaming_.to) ? &table_ : other.get();
    if (other) key.parent = other->name;
    if (key.parent_columns.empty()) key.parent_columns = implied_columns(key, parent);
    // MariaDB also finds the table's own columns by the names that the statement takes away.
    if (parent != nullptr && !respell(key.parent_columns, *parent) && parent == &table_)
      rename_columns(key.parent_columns, renaming_);
    if (key.parent_columns.size() != key.columns.size()) return doubt();
    keys_.push_back(std::move(key));
  }

  // Without a list, MariaDB refers to the columns with the child's names, and MySQL to the primary key.
  [[nodiscard]] std::vector<std::string> implied_columns(const ForeignKey& key, const Table* parent) const {
    if (server_.mariadb) return key.columns;
    std::vector<std::string> names;
    if (parent == nullptr) return names;
    for (const std::size_t column : parent->primary_key()) names.push_back(parent->columns[column].name);
    return names;
  }

  Table& table_;
  const Renaming& renaming_;
  const Schema& schema_;
  const ServerVersion& server_;
  std::vector<ForeignKey>& keys_ = table_.foreign_keys;
  std::uint64_t last_number_ = 0;
};

}  // namespace

bool engine_keeps_foreign_keys(std::string_view engine) {
  return engine.empty() || engine == "innodb" || engine.starts_with("ndb");
}

Renaming::Renaming(TableName old_name, TableName new_name, const TableEdits& edits)
    : from(std::move(old_name)), to(std::move(new_name)) {
  for (const ColumnSpec& spec : edits.columns) {
    if (spec.replaces && *spec.replaces != spec.column.name)
      columns.emplace(fold_case(*spec.replaces), spec.column.name);
  }
  for (const ColumnEdit& edit : edits.column_edits) {
    if (edit.kind == ColumnEdit::Kind::kRename) columns.emplace(fold_case(edit.name), edit.value.column.name);
  }
}

void reshape_foreign_keys(Table& table, const TableEdits& edits, const Renaming& renaming,
                          const Schema& schema, const StatementContext& context) {
  ForeignKeyReshaper(table, renaming, schema, context.server).reshape(edits);
}

void follow_parent(Table& child, const Renaming& renaming, const Schema& schema) {
  for (ForeignKey& key : child.foreign_keys) {
    if (schema.key_of(key.parent) != schema.key_of(renaming.from)) continue;
    key.parent = renaming.to;
    rename_columns(key.parent_columns, renaming);
  }
}

}  // namespace rowcast
