#include <algorithm>
#include <map>
#include <unordered_set>

#include "key_rules.h"
#include "reshape.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

using NameSet = std::unordered_set<std::string>;

NameSet folded(const std::vector<std::string>& names) {
  NameSet set;
  for (const std::string& name : names) set.insert(fold_case(name));
  return set;
}

class KeyReshaper {
 public:
  KeyReshaper(Table& table, const TableEdits& edits, const Successors& successors,
              const StatementContext& context)
      : table_(table), edits_(edits), successors_(successors), context_(context) {
    for (Column& column : table.columns) {
      columns_.emplace(fold_case(column.name), &column);
      if (column.period_role == PeriodRole::kRowEnd) row_end_ = &column;
    }
  }

  void reshape() {
    reshape_period();
    for (const Key& key : table_.keys) old_names_.insert(fold_case(key.name));
    carry_over_keys();
    for (const KeySpec& spec : edits_.keys) add(spec);
    name_keys(keys_);
    if (const auto primary = std::ranges::find(keys_, KeyKind::kPrimary, &Key::kind);
        primary != keys_.end()) {
      for (const std::string& name : primary->columns) settle_primary_column(column_named(name));
    }

    std::multimap<int, Key> ranked;
    for (Key& key : keys_) {
      const int rank = settle(key);
      ranked.emplace(rank, std::move(key));
    }
    table_.keys.clear();
    for (auto& entry : ranked) table_.keys.push_back(std::move(entry.second));
  }

 private:
  Column& column_named(const std::string& name) {
    const auto found = columns_.find(fold_case(name));
    if (found == columns_.end()) throw Error("it has no column {} for a key", quote_identifier(name));
    return *found->second;
  }

  void settle_primary_column(Column& column) const {
    forbid_null(column, context_);
    if (context_.server.mariadb || column.default_kind != DefaultKind::kLiteral) return;
    // MySQL takes back the zero that it gives a TIMESTAMP defined without a default.
    const auto lacks_default = [&](const ColumnSpec& spec) {
      return spec.column.name == column.name && spec.column.default_kind == DefaultKind::kNone;
    };
    if (std::ranges::none_of(edits_.columns, lacks_default)) return;
    column.default_kind = DefaultKind::kNone;
    column.default_text.clear();
  }

  void reshape_period() {
    std::vector<std::string>& period = table_.period_columns;
    const bool redundant = edits_.period_conditional && !period.empty();
    if (edits_.drops_period) period.clear();
    for (std::string& name : period) {
      if (const auto found = successors_.find(fold_case(name)); found != successors_.end())
        name = found->second;
    }
    if (!edits_.period_columns.empty() && !redundant) period = edits_.period_columns;
    // DROP PERIOD IF EXISTS and a dropped column can each leave a period that the server no longer has.
    if (!std::ranges::all_of(period, [&](const auto& name) { return columns_.contains(fold_case(name)); }))
      period.clear();
    for (std::string& name : period) {
      name = column_named(name).name;
      forbid_null(column_named(name), context_);
    }
  }

  // Its parts follow renamed columns, and go with dropped ones.
  void follow_columns(Key& key) const {
    const std::vector<std::string> names = std::exchange(key.columns, {});
    std::vector<std::uint32_t> prefixes = std::exchange(key.prefixes, {});
    std::vector<bool> descending = std::exchange(key.descending, {});
    prefixes.resize(names.size());
    descending.resize(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto found = successors_.find(fold_case(names[i]));
      if (found == successors_.end()) continue;
      key.columns.push_back(found->second);
      key.prefixes.push_back(prefixes[i]);
      key.descending.push_back(descending[i]);
    }
  }

  void carry_over_keys() {
    const NameSet dropped = folded(edits_.dropped_keys);
    const NameSet dropped_constraints = folded(edits_.dropped_constraints);
    std::unordered_map<std::string, std::string> new_names;
    for (const auto& [from, to] : edits_.renamed_keys) new_names.emplace(fold_case(from), to);

    for (Key& key : table_.keys) {
      const std::string name = fold_case(key.name);
      if (dropped.contains(name)) continue;
      if (key.kind != KeyKind::kIndex && dropped_constraints.contains(name)) {
        if (std::ranges::count(table_.foreign_key_names, name) == 0) continue;
        // MariaDB drops the foreign key if it still has one, and else the unique key.
        throw Error("DROP CONSTRAINT {} may mean a foreign key or a unique key", quote_identifier(key.name));
      }
      if (const auto found = new_names.find(name); found != new_names.end()) {
        key.name = found->second;
        key.for_foreign_key = false;
      }
      // MariaDB forgets USING HASH here, and keeps the hidden column only if the key still needs it.
      if (edits_.rewrites_definition && key.hidden_columns != 0) key.hashed = false;
      follow_columns(key);
      if (!key.columns.empty() || key.expressions != 0) add_key(keys_, std::move(key));
    }
  }

  // IF NOT EXISTS goes by the names of the old keys, dropped or not, and of earlier new ones of its kind.
  void add(const KeySpec& spec) {
    Key key = spec.key;
    if (key.kind == KeyKind::kPrimary) key.name = "PRIMARY";
    const std::string name = fold_case(key.name.empty() && !key.columns.empty() ? key.columns[0] : key.name);
    const bool is_repeated = !added_names_[{key.kind, key.type}].insert(name).second;
    if (key.for_foreign_key && !key.name.empty() && context_.server.mariadb &&
        std::ranges::count(table_.foreign_key_names, name) == 0) {
      table_.foreign_key_names.push_back(name);
    }
    if (spec.conditional && (is_repeated || old_names_.contains(name))) return;

    if (spec.without_overlaps) {
      key.columns.insert(key.columns.end(), table_.period_columns.rbegin(), table_.period_columns.rend());
    }
    for (std::string& part : key.columns) part = column_named(part).name;
    if (!key.name.empty() && !key.for_foreign_key) {
      if (key.kind == KeyKind::kPrimary && std::ranges::count(keys_, KeyKind::kPrimary, &Key::kind) != 0) {
        throw Error("it already has a primary key");
      }
      std::erase_if(keys_, [&](const Key& old) { return fold_case(old.name) == fold_case(key.name); });
    }
    add_key(keys_, std::move(key));
  }

  // Returns its rank.
  int settle(Key& key) {
    std::vector<const Column*> parts;
    parts.reserve(key.columns.size() + 1);
    for (const std::string& name : key.columns) parts.push_back(&column_named(name));
    // History rows share their key with the current one, so MariaDB adds the row's end.
    const auto in_period = [](const Column* part) { return part->period_role != PeriodRole::kNone; };
    if (row_end_ != nullptr && key.kind != KeyKind::kIndex && std::ranges::none_of(parts, in_period)) {
      key.columns.push_back(row_end_->name);
      parts.push_back(row_end_);
    }
    settle_prefixes(key, parts);
    settle_order(key, parts, context_.server);
    settle_hidden_columns(key, parts, table_.engine, context_.server);
    return key_rank(key, parts);
  }

  Table& table_;
  const TableEdits& edits_;
  const Successors& successors_;
  const StatementContext& context_;
  std::unordered_map<std::string, Column*> columns_;
  const Column* row_end_ = nullptr;
  NameSet old_names_;
  std::map<std::pair<KeyKind, IndexType>, NameSet> added_names_;
  std::vector<Key> keys_;
};

}  // namespace

void reshape_keys(Table& table, const TableEdits& edits, const Successors& successors,
                  const StatementContext& context) {
  KeyReshaper(table, edits, successors, context).reshape();
}

}  // namespace rowcast
