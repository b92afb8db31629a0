#include "alteration.h"

#include <fmt/format.h>

#include "../rows/conversion.h"
#include "../tables/copied_shape.h"
#include "fill.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"
#include "value_changes.h"

namespace rowcast::sql {
namespace {

const std::string* declared_type(const std::vector<DeclaredColumn>& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const DeclaredColumn& column) { return equals_ignoring_case(column.name, name); });
  return found == columns.end() ? nullptr : &found->type;
}

std::string fill_of(const Dialect& dialect, const Column& source, const Column& target) {
  const Fill fill(source);
  if (!fill.value) return "NULL";
  Buffer scratch;
  return dialect.literal(dialect.stored(fill.value->plan(), fill.value->cell(), target, scratch), target);
}

// Returns only the key and its columns.
Table only_key_of(const Table& table, const std::vector<std::string>& names) {
  Table keyed;
  for (const std::size_t index : table.primary_key())
    keyed.columns.emplace_back(table.columns[index]).name = names[index];
  if (keyed.columns.empty()) return keyed;
  keyed.keys = {{.kind = KeyKind::kPrimary, .prefixes = table.keys.front().prefixes}};
  for (const Column& column : keyed.columns) keyed.keys.front().columns.push_back(column.name);
  return keyed;
}

class Planner {
 public:
  Planner(const PlanningTools& tools, const TargetTable& target, const DdlChange& change)
      : dialect_(tools.dialect),
        editor_(tools.editor),
        config_(tools.config),
        target_(target),
        old_(target.shape),
        change_(change),
        hidden_key_(old_.row_key().empty() ? HiddenKey::kLeftOut
                                           : hidden_key_in(old_, *change.before, config_, dialect_)),
        earlier_(copied_shape(*change.before, config_, hidden_key_)),
        wanted_(copied_shape(*change.after, config_, hidden_key_)) {
    result_.edit.present = old_;
    result_.hashing = hashing_of(wanted_, wanted_.name, config_);
    match_columns();
    choose_key();
  }

  [[nodiscard]] const Table& shape() const { return wanted_; }

  Alteration plan() {
    drop_columns();
    for (ColumnChange& changed : columns_) changed.present != nullptr ? convert(changed) : add(changed);
    const bool loses_key = std::ranges::any_of(columns_, [](const ColumnChange& changed) {
      return changed.role == ColumnRole::kKey && changed.is_lost;
    });
    const bool has_misfits = has_new_key_ && !loses_key && !fits_key();
    result_.needs_rows =
        change_.may_delete_rows || has_misfits || std::ranges::any_of(columns_, &ColumnChange::is_lost);
    if (has_new_key_)
      result_.edit.key_change = loses_key || has_misfits ? KeyChange::kPurges : KeyChange::kFits;
    // Without the source, only rows that the copy has can be wrong.
    if (!config_.has_source && result_.needs_rows)
      result_.needs_rows = has_row(dialect_.qualified(old_.name));
    return finish();
  }

  Switch plan_switch(const TargetTable& staging) {
    drop_columns();
    const std::vector<DeclaredColumn> staged_types = editor_.declared_columns(staging.shape.name);
    const std::vector<DeclaredColumn> present_types = editor_.declared_columns(old_.name);
    Switch result{.merge = {.staging = staging, .has_constraints = target_.has_constraints}};
    for (ColumnChange& changed : columns_) {
      ColumnEdit& edit = changed.edit;
      const std::string* const staged = declared_type(staged_types, edit.name);
      const std::string* const present = declared_type(present_types, edit.from);
      const bool is_retyped =
          changed.present == nullptr || (changed.before != nullptr && changes_type(changed));
      if (is_retyped) edit.type = dialect_.column_type(*changed.wanted, changed.role);
      result.keeps_types &= staged != nullptr;
      if (staged == nullptr || (changed.present != nullptr && present == nullptr)) continue;
      result.merge.columns.push_back(
          staging.shape.columns[staging.shape.find_column_in_any_case(edit.name).value_or(0)]);
      result.merge.columns.back().name = edit.name;
      const bool differs = present == nullptr || *present != *staged;
      result.keeps_types &= is_retyped || !differs;
      // A catalogue may garble labels.
      if (!is_retyped || !has_labels(changed.wanted->type)) edit.type = differs ? *staged : "";
      const bool is_exact = is_retyped && changed.before != nullptr &&
                            keeps_values(*changed.before, *changed.wanted) &&
                            casts_exactly(dialect_, *changed.before, *changed.wanted, changed.role);
      if (edit.is_retyped() && !is_exact)
        edit.conversion = changed.role == ColumnRole::kKey ? Conversion::kLenient : Conversion::kDiscarded;
    }
    result.keeps_types &= staging.shape.primary_key().size() == wanted_.primary_key().size();
    if (has_new_key_) result_.edit.key_change = KeyChange::kPurges;
    result.alteration = finish();
    return result;
  }

 private:
  struct ColumnChange {
    const Column* wanted;
    std::size_t index;                // This is its place in the source's table.
    const Column* before;             // This is the source's column, or null for a new one.
    const Column* present = nullptr;  // This is the target's column, if it has one.
    ColumnRole role = ColumnRole::kValue;
    ColumnEdit edit;
    bool is_lost = false;
  };

  [[nodiscard]] const Column* present_for(const std::string& source_name) const {
    const auto found = old_.find_column_in_any_case(dialect_.column_name(source_name));
    return found ? &old_.columns[*found] : nullptr;
  }
  [[nodiscard]] bool is_taken(const Column* present) const {
    return std::ranges::count(columns_, present, &ColumnChange::present) > 0;
  }
  [[nodiscard]] ColumnRole role_of(const Column* present) const {
    return present != nullptr && std::ranges::count(old_.primary_key(), present - old_.columns.data()) > 0
               ? ColumnRole::kKey
               : ColumnRole::kValue;
  }
  [[nodiscard]] bool is_hashed(const Column& column, const Table& shape) const {
    return shape.find_column(column.name) &&
           config_.transforms.action_of(shape.name, column.name).in_key != ColumnAction::InKey::kKeep;
  }
  bool has_row(const std::string& rows) {
    return !dialect_.query("SELECT 1 FROM " + rows + " LIMIT 1").empty();
  }

  void match_columns() {
    for (const Column& column : wanted_.columns) {
      const std::size_t index = change_.after->find_column(column.name).value_or(0);
      ColumnChange& changed = columns_.emplace_back(ColumnChange{&column, index, nullptr});
      changed.edit = {.name = dialect_.column_name(column.name), .source = column};
      if (index >= change_.origins.size() || !change_.origins[index]) continue;
      changed.before = &change_.before->columns[change_.origins[index].value_or(0)];
      changed.present = present_for(changed.before->name);
      if (const auto copied = earlier_.find_column(changed.before->name))
        changed.before = &earlier_.columns[*copied];
      if (changed.present == nullptr) continue;
      changed.edit.from = changed.present->name;
      if (changed.before->name == column.name) changed.edit.name = changed.edit.from;
    }
  }

  // A key that is not the source's has been given on purpose, and stays for as long as the source keeps its
  // own.
  void choose_key() {
    const std::vector<std::size_t> key = wanted_.primary_key();
    const std::vector<std::size_t> old_key = old_.primary_key();
    const std::vector<std::size_t> earlier_key = earlier_.primary_key();
    const bool keeps_prefixes =
        earlier_key.empty() || key.empty() || earlier_.keys[0].prefixes == wanted_.keys[0].prefixes;
    const bool source_keeps_key =
        keeps_prefixes && std::ranges::equal(earlier_key, key, [&](std::size_t earlier, std::size_t index) {
          return columns_[index].before == &earlier_.columns[earlier];
        });
    const bool is_the_sources =
        key.size() == old_key.size() && std::ranges::all_of(key, [&](std::size_t index) {
          return role_of(columns_[index].present) == ColumnRole::kKey;
        });
    const bool loses_a_column = std::ranges::any_of(change_.before->columns, [&](const Column& column) {
      const Column* const present = present_for(column.name);
      return role_of(present) == ColumnRole::kKey && !is_taken(present);
    });
    has_new_key_ = is_the_sources ? !keeps_prefixes : !source_keeps_key || old_key.empty() || loses_a_column;
    if (!has_new_key_ && !is_the_sources) {
      Key own{.kind = KeyKind::kPrimary, .prefixes = old_.keys.front().prefixes};
      for (const std::size_t index : old_key) {
        const auto found = std::ranges::find(columns_, &old_.columns[index], &ColumnChange::present);
        if (found != columns_.end()) own.columns.push_back(found->wanted->name);
      }
      wanted_.keys.assign(own.columns.size() == old_key.size() ? 1 : 0, own);
    }
    for (const std::size_t index : wanted_.primary_key()) columns_[index].role = ColumnRole::kKey;
  }

  // A column that something of the user's reads stays, and is then one of the user's.
  void drop_columns() {
    TableEdit& edit = result_.edit;
    std::vector<const Column*> left;
    for (const Column& column : change_.before->columns) {
      const Column* const present = present_for(column.name);
      if (present == nullptr || is_taken(present)) continue;
      editor_.is_in_use(old_, present->name) ? left.push_back(present)
                                             : edit.dropped.push_back(present->name);
    }
    for (ColumnChange& changed : columns_) {
      const Column* const same = present_for(changed.wanted->name);
      if (same == nullptr || is_taken(same) || edit.drops(same->name)) continue;
      const bool is_left = std::erase(left, same) > 0;
      if (changed.present == nullptr) {
        changed.present = same;
        changed.before = nullptr;
        changed.edit.from = changed.edit.name = same->name;
        if (is_left) changed.edit.conversion = Conversion::kFilled;
      } else {
        set_aside(*same, is_left ? Conversion::kFilled : Conversion::kExact);
      }
    }
    for (const Column* const column : left) {
      const ColumnRole role = role_of(column);
      // Where a key's column refuses NULL by its type, it needs another.
      const Column& source =
          change_.before->columns[change_.before->find_column_in_any_case(column->name).value_or(0)];
      const std::string type = dialect_.column_type(source, ColumnRole::kValue);
      edit.columns.push_back({.from = column->name,
                              .name = column->name,
                              .type = dialect_.column_type(source, role) != type ? type : "",
                              .source = source,
                              .conversion = Conversion::kFilled});
      result_.warnings.push_back(fmt::format(
          "The column {} is gone from {}. It stays in the copy without new values, because a view "
          "or something else there uses it.",
          dialect_.quote(column->name), wanted_.name.quoted()));
    }
  }

  void set_aside(const Column& column, Conversion conversion) {
    constexpr std::size_t kStemUnits = 15;  // So that no target cuts the name short.
    std::string name = column.name;
    for (int number = 1; old_.find_column_in_any_case(name) || wanted_.find_column_in_any_case(name) ||
                         std::ranges::count(result_.edit.columns, name, &ColumnEdit::name) > 0;
         ++number)
      name = fmt::format("{}_dropped_{}", first_utf16_units(column.name, kStemUnits), number);
    result_.edit.columns.push_back(
        {.from = column.name, .name = name, .source = column, .conversion = conversion});
    result_.warnings.push_back(
        fmt::format("The source now uses the name {} in {}, so the copy's column is now {}.",
                    dialect_.quote(column.name), wanted_.name.quoted(), dialect_.quote(name)));
  }

  [[nodiscard]] bool changes_type(const ColumnChange& changed) const {
    return dialect_.column_type(*changed.before, role_of(changed.present)) !=
           dialect_.column_type(*changed.wanted, changed.role);
  }

  void set_fill(ColumnChange& changed) const {
    changed.is_lost = !Fill(*changed.wanted).is_exact;
    changed.edit.fill = fill_of(
        dialect_, *changed.wanted,
        changed.edit.type.empty() ? *changed.present : dialect_.shape_of(*changed.wanted, changed.role));
  }

  void add(ColumnChange& changed) const {
    changed.edit.type = dialect_.column_type(*changed.wanted, changed.role);
    set_fill(changed);
    changed.is_lost |= changed.before != nullptr;
  }

  // The target has the source's new column already: someone has added it, or it was left for a view.
  void adopt(ColumnChange& changed, CopiedValues& values) const {
    const bool was_left = changed.edit.conversion == Conversion::kFilled;
    if (!was_left && values.has_value()) {
      changed.is_lost = config_.has_source || !Fill(*changed.wanted).is_exact;
      return;
    }
    const Column shape = dialect_.shape_of(*changed.wanted, changed.role);
    if (was_left || changed.role == ColumnRole::kKey || !keeps_values(shape, *changed.present))
      changed.edit.type = dialect_.column_type(*changed.wanted, changed.role);
    set_fill(changed);
    if (changed.edit.is_retyped() || changed.edit.fill != "NULL")
      changed.edit.conversion = Conversion::kFilled;
  }

  void convert(ColumnChange& changed) {
    CopiedValues values(dialect_, editor_, target_, *changed.present);
    if (changed.before == nullptr) return adopt(changed, values);
    if (changes_type(changed)) changed.edit.type = dialect_.column_type(*changed.wanted, changed.role);
    const std::optional<Conversion> certain = certain_conversion(changed, values);
    changed.is_lost =
        !certain ||
        (change_.after->columns[changed.index].generated && is_computed_anew(change_, changed.index)) ||
        (changed.before->nullable && !changed.wanted->nullable && values.has_null());
    if (changed.edit.is_retyped()) changed.edit.conversion = certain.value_or(Conversion::kLenient);
    changed.edit.old_scale = changed.before->scale.value_or(0);
  }

  std::optional<Conversion> certain_conversion(const ColumnChange& changed, CopiedValues& values) const {
    const Column& from = *changed.before;
    const Column& to = *changed.wanted;
    if (const bool was_hashed = is_hashed(from, earlier_); was_hashed || is_hashed(to, wanted_)) {
      const Column& clear_from = change_.before->columns[change_.origins[changed.index].value_or(0)];
      const Column& clear_to = change_.after->columns[changed.index];
      // A value that stays the same may still get another text.
      const bool is_kept = was_hashed && is_hashed(to, wanted_) && keeps_values(clear_from, clear_to) &&
                           family_of(clear_from.type) == family_of(clear_to.type) &&
                           clear_from.scale.value_or(0) == clear_to.scale.value_or(0);
      return is_kept ? std::optional(Conversion::kExact) : std::nullopt;
    }
    const ColumnRole old_role = role_of(changed.present);
    const ColumnType old_type = dialect_.shape_of(from, old_role).type;
    const ColumnType new_type = dialect_.shape_of(to, changed.role).type;
    // A target may garble a long decimal when it casts that to text, and a key holds less than other columns.
    const bool is_cast_exact =
        !changed.edit.is_retyped() ||
        (casts_exactly(dialect_, from, to, changed.role) &&
         (old_type != ColumnType::kDecimal || is_exact_number(new_type)) &&
         (old_role == changed.role ||
          (old_type == new_type && !is_large_object(to.type) && !is_spatial(to.type))));
    if (is_cast_exact && (keeps_values(from, to) || values.fit(from, to))) return Conversion::kExact;
    if (is_cast_exact && changed.role == ColumnRole::kValue && is_exact_number(new_type) &&
        (changed.edit.is_retyped() || from.scale.value_or(0) == to.scale.value_or(0)) &&
        values.are_rescaled(from, to))
      return Conversion::kRescaled;
    if (!config_.has_source && is_cast_exact && values.seem_to_fit(to)) return Conversion::kExact;
    // A target may have NULL for a date or a vector that it cannot hold.
    const bool hides_values = config_.has_source && (is_date_or_time(from.type) || is_binary_type(from.type));
    if (!hides_values && !to.auto_increment && !values.has_value()) return Conversion::kLenient;
    return std::nullopt;
  }

  // The copy's rows need not fit the source's new key, since some may be awaiting a snapshot.
  bool fits_key() {
    std::vector<std::string> names;
    for (const ColumnChange& changed : columns_) {
      if (changed.role != ColumnRole::kKey) continue;
      if (changed.before == nullptr || changed.present == nullptr)
        return !has_row(dialect_.qualified(old_.name));
      names.push_back(dialect_.quote(changed.present->name));
    }
    // A log has each updated row several times, of which the last counts under the new key.
    const bool is_log = old_.row_key().empty() && !dialect_.kind().log_order_column.empty();
    if (names.empty() || (is_log && !config_.has_source)) return true;
    const std::string rows = dialect_.current_rows(target_);
    return (wanted_.keys.front().prefixes.empty() || !config_.has_source) &&
           !has_row(fmt::format("{} AND ({} IS NULL)", rows, fmt::join(names, " IS NULL OR "))) &&
           !has_row(fmt::format("{} GROUP BY {} HAVING count(*) > 1", rows, fmt::join(names, ", ")));
  }

  Alteration finish() {
    TableEdit& edit = result_.edit;
    std::vector<std::string> names;
    for (const ColumnChange& changed : columns_) {
      const ColumnEdit& column = changed.edit;
      names.push_back(column.name);
      if (changed.role == ColumnRole::kKey && column.conversion != Conversion::kExact)
        edit.key_change = KeyChange::kPurges;
      if (column.is_new() || column.is_renamed() || column.is_retyped() ||
          column.conversion == Conversion::kFilled)
        edit.columns.push_back(column);
    }
    edit.keyed = only_key_of(wanted_, names);
    return std::move(result_);
  }

  Dialect& dialect_;
  TableEditor& editor_;
  const CopyConfig& config_;
  const TargetTable& target_;
  const Table& old_;
  const DdlChange& change_;
  HiddenKey hidden_key_;
  Table earlier_;
  Table wanted_;
  std::vector<ColumnChange> columns_;  // They stand as in `wanted_`.
  bool has_new_key_ = false;
  Alteration result_;
};

}  // namespace

Alteration plan_alteration(const PlanningTools& tools, const TargetTable& target, const DdlChange& change) {
  return Planner(tools, target, change).plan();
}

Switch plan_switch(const PlanningTools& tools, const TargetTable& target, const DdlChange& change,
                   const TargetTable& staging) {
  return Planner(tools, target, change).plan_switch(staging);
}

Table shape_after(const PlanningTools& tools, const TargetTable& target, const DdlChange& change) {
  return Planner(tools, target, change).shape();
}

DdlSteps plan_stored_change(const PlanningTools& tools, const Table& before, const Table& after) {
  return tools.editor.alter(stored_edit(tools.dialect, before, after));
}

TableEdit stored_edit(const Dialect& dialect, const Table& before, const Table& after) {
  const auto role_in = [](const Table& table, std::size_t column) {
    return std::ranges::count(table.primary_key(), column) > 0 ? ColumnRole::kKey : ColumnRole::kValue;
  };
  TableEdit edit{.present = before, .keeps_old_rows = true};
  std::vector<std::string> names;
  for (std::size_t i = 0; i < after.columns.size(); ++i) {
    const Column& wanted = after.columns[i];
    const ColumnRole role = role_in(after, i);
    ColumnEdit column{.name = wanted.name, .type = dialect.column_type(wanted, role), .source = wanted};
    names.push_back(wanted.name);
    if (role != role_in(before, i)) edit.key_change = KeyChange::kFits;
    if (i >= before.columns.size()) {
      column.fill = fill_of(dialect, wanted, dialect.shape_of(wanted, role));
    } else {
      column.from = before.columns[i].name;
      if (column.type == dialect.column_type(before.columns[i], role_in(before, i))) column.type.clear();
    }
    if (column.is_new() || column.is_renamed() || column.is_retyped())
      edit.columns.push_back(std::move(column));
  }
  edit.keyed = only_key_of(after, names);
  return edit;
}

DdlChange no_change_to(const Table& table) {
  const auto same = std::make_shared<const Table>(table);
  DdlChange change{DdlChange::Kind::kOther, table.name, table.name, nullptr, same, same};
  for (std::size_t i = 0; i < table.columns.size(); ++i) change.origins.emplace_back(i);
  return change;
}

}  // namespace rowcast::sql
