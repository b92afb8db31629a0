#include <algorithm>
#include <list>
#include <map>
#include <unordered_set>

#include "declared_default.h"
#include "reshape.h"
#include "rowcast/base/error.h"

namespace rowcast {
namespace {

constexpr const char* kGeneratedKeyColumn = "my_row_id";

[[noreturn]] void fail_unknown(std::string_view name) {
  throw Error("it has no column {}", quote_identifier(name));
}
[[noreturn]] void fail_duplicate(std::string_view name) {
  throw Error("it already has a column {}", quote_identifier(name));
}

// The servers do not run an ALTER's actions one by one. They first match DROP, CHANGE, MODIFY, RENAME and
// ALTER against the old names, so that two columns can swap, and then add and move columns in order.
class ColumnReshaper {
 public:
  ColumnReshaper(const TableEdits& edits, const ColumnSetting& setting) : edits_(edits), setting_(setting) {}

  Successors reshape(std::vector<Column>& columns) {
    for (const Column& column : columns) old_names_.insert(fold_case(column.name));
    choose_actions();
    for (Column& column : columns) carry_over(std::move(column));
    for (const ColumnSpec* spec : specs_) place(*spec);
    edit_added_columns();
    if (setting_.keeps_row_id_first) put_row_id_first();
    if (has_implicit_timestamp_rules(setting_.context)) give_timestamps_defaults();

    Successors successors;
    columns.clear();
    columns.reserve(slots_.size());
    for (Slot& slot : slots_) {
      successors.try_emplace(std::move(slot.origin), slot.column.name);
      columns.push_back(std::move(slot.column));
    }
    if (columns.empty()) throw Error("it would have no columns");
    return successors;
  }

 private:
  struct Slot {
    Column column;
    std::string origin;                // Its old name, or its own if it is new; in lower case.
    const ColumnSpec* spec = nullptr;  // If the statement defines it.
    bool added = false;
  };
  using Slots = std::list<Slot>;

  // Leaves out what IF [NOT] EXISTS rules out, which is judged by the table as it was.
  void choose_actions() {
    std::unordered_set<std::string> defined;
    for (const ColumnSpec& spec : edits_.columns) {
      const std::string name = fold_case(spec.column.name);
      const bool repeated = !defined.insert(name).second;
      if (spec.replaces) {
        const std::string old_name = fold_case(*spec.replaces);
        if (spec.conditional && !old_names_.contains(old_name)) continue;
        replacements_.try_emplace(old_name, &spec);
      } else if (spec.conditional && (repeated || old_names_.contains(name))) {
        continue;
      }
      specs_.push_back(&spec);
    }
    for (const ColumnEdit& edit : edits_.column_edits) {
      std::string name = fold_case(edit.name);
      if (!edit.conditional || old_names_.contains(name)) pending_.emplace(std::move(name), &edit);
    }
  }

  // Applies the pending edits of that name. False if one of them drops the column.
  bool run_edits(const std::string& name, Column& column) {
    bool kept = true;
    const auto [first, last] = pending_.equal_range(name);
    for (auto at = first; at != last; ++at) {
      const ColumnEdit& edit = *at->second;
      if (edit.kind == ColumnEdit::Kind::kDrop) kept = false;
      if (edit.kind == ColumnEdit::Kind::kRename) column.name = edit.value.column.name;
      if (edit.kind == ColumnEdit::Kind::kDefault) set_default(column, edit.value, setting_.context.server);
      if (edit.kind == ColumnEdit::Kind::kVisibility) column.invisible = edit.value.column.invisible;
    }
    pending_.erase(first, last);
    return kept;
  }

  bool is_dropped(const std::string& name) const {
    const auto [first, last] = pending_.equal_range(name);
    return std::any_of(first, last,
                       [](const auto& edit) { return edit.second->kind == ColumnEdit::Kind::kDrop; });
  }

  void carry_over(Column column) {
    Slot slot{.origin = fold_case(column.name)};
    const auto replacement = replacements_.find(slot.origin);
    if (replacement != replacements_.end() && !is_dropped(slot.origin)) {
      slot.spec = replacement->second;
      column = resolve_column(*slot.spec, &column, setting_);
    } else {
      // First, because a new default is for the converted column.
      if (!is_dropped(slot.origin)) convert_column(column, setting_);
      if (!run_edits(slot.origin, column)) return;
    }
    slot.column = std::move(column);
    append(std::move(slot));
  }

  Slots::iterator append(Slot slot) {
    const auto added = slots_.insert(slots_.end(), std::move(slot));
    if (!by_name_.try_emplace(fold_case(added->column.name), added).second)
      fail_duplicate(added->column.name);
    return added;
  }

  Slots::iterator slot_for(const ColumnSpec& spec) {
    const std::string name = fold_case(spec.column.name);
    if (spec.replaces) {
      const auto found = by_name_.find(name);
      if (found != by_name_.end() && found->second->spec == &spec) return found->second;
      // MariaDB lets a statement redefine a column that it has just added.
      if (found == by_name_.end() || !found->second->added) fail_unknown(*spec.replaces);
      slots_.erase(found->second);
      by_name_.erase(found);
    }
    return append(
        {resolve_column(spec, nullptr, setting_), fold_case(spec.replaces.value_or(name)), &spec, true});
  }

  void place(const ColumnSpec& spec) {
    const auto slot = slot_for(spec);
    if (spec.first) slots_.splice(slots_.begin(), slots_, slot);
    if (!spec.after) return;
    const auto before = by_name_.find(fold_case(*spec.after));
    if (before == by_name_.end()) fail_unknown(*spec.after);
    slots_.splice(std::next(before->second), slots_, slot);
  }

  // MariaDB also lets it set the default of one.
  void edit_added_columns() {
    for (const auto& [name, edit] : pending_) {
      const auto found = by_name_.find(name);
      if (found == by_name_.end() || edit->kind != ColumnEdit::Kind::kDefault) fail_unknown(edit->name);
      set_default(found->second->column, edit->value, setting_.context.server);
    }
  }

  void put_row_id_first() {
    const auto found = by_name_.find(kGeneratedKeyColumn);
    if (found == by_name_.end()) return;
    const Slot& slot = *found->second;
    if (!slot.added && (slot.spec == nullptr || !slot.spec->after))
      slots_.splice(slots_.begin(), slots_, found->second);
  }

  // Only to those that the statement defines: the others keep their lack of one.
  void give_timestamps_defaults() {
    bool first = true;
    for (Slot& slot : slots_) {
      Column& column = slot.column;
      if (column.type != ColumnType::kTimestamp) continue;
      const bool promoted = std::exchange(first, false) && !column.on_update;
      if (slot.spec == nullptr || column.nullable || column.generated ||
          column.default_kind != DefaultKind::kNone)
        continue;
      if (promoted) {
        column.default_kind = DefaultKind::kCurrentTimestamp;
        column.on_update = true;
      } else {
        give_zero_default(column);
      }
    }
  }

  const TableEdits& edits_;
  const ColumnSetting& setting_;
  std::unordered_set<std::string> old_names_;
  std::vector<const ColumnSpec*> specs_;
  std::unordered_map<std::string, const ColumnSpec*> replacements_;
  std::multimap<std::string, const ColumnEdit*> pending_;
  Slots slots_;
  std::unordered_map<std::string, Slots::iterator> by_name_;
};

}  // namespace

bool has_generated_key(const Table& table, const ServerVersion& server) {
  if (!server.generates_keys()) return false;
  if (!table.engine.empty() && table.engine != "innodb") return false;
  if (table.primary_key() != std::vector<std::size_t>{0}) return false;
  const Column& column = table.columns.front();
  return fold_case(column.name) == kGeneratedKeyColumn && column.type == ColumnType::kBigInt &&
         column.is_unsigned && column.auto_increment && column.invisible;
}

Successors reshape_columns(Table& table, const TableEdits& edits, const ColumnSetting& setting) {
  return ColumnReshaper(edits, setting).reshape(table.columns);
}

}  // namespace rowcast
