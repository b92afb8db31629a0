#include "tables.h"

#include <fmt/format.h>

#include "copied_shape.h"
#include "keep_setting.h"
#include "kept_alteration.h"
#include "kept_columns.h"
#include "names.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"
#include "rowcast/schema/quoted_name.h"

namespace rowcast::sql {

std::shared_ptr<const TargetTable> Tables::find(const TableName& source) {
  const TableName target_name = name_of(source);
  const auto [entry, is_new] = known_.try_emplace(target_name);
  if (!is_new) return entry->second;
  if (auto table = session_.idle().describe(target_name))
    entry->second = std::make_shared<const TargetTable>(without_added_columns(std::move(*table)));
  return entry->second;
}

TableName Tables::name_of(const TableName& source, const TableName& former) {
  const Dialect& dialect = session_.dialect();
  TableName usual = dialect.target_name_of(source);
  Owner owner = owner_of(usual);
  if (owner.source == source.quoted()) return usual;
  TableName second = second_table_name(dialect, source);
  if (owner_of(second).source == source.quoted() || is_reserved_table(dialect, usual)) return second;
  if (owner.source.empty() && dialect.folds_table_names() && session_.idle().describe(usual))
    owner = owner_in_any_case(usual);
  const bool is_taken = !owner.source.empty() && !owner.is_dropped && owner.source != source.quoted() &&
                        owner.source != former.quoted() && session_.idle().describe(usual);
  return is_taken ? second : usual;
}

Tables::Owner Tables::owner_in_any_case(const TableName& target_name) {
  constexpr std::string_view kPrefix = "table:";
  for (const auto& entry : metadata_.read_all(kPrefix)) {
    std::string_view name = std::string_view(entry.first).substr(kPrefix.size());
    if (fold_case(name) == fold_case(target_name.quoted())) return owner_of(take_quoted_table_name(name, ""));
  }
  return {};
}

std::string Tables::entry_of(const TableName& target_name) const {
  return "table:" + (session_.kind().ignores_case_of_tables ? to_ascii_lower(target_name.quoted())
                                                            : target_name.quoted());
}

Tables::Owner Tables::owner_of(const TableName& target_name) {
  const std::string& entry = metadata_.cached(entry_of(target_name));
  const std::size_t blank = entry.find(' ');
  const std::size_t colon = std::min(entry.find(':'), blank);
  return {entry.substr(blank + 1), entry.starts_with("made") || entry.starts_with("dropped"),
          entry.starts_with("dropped"), colon < blank ? entry.substr(colon + 1, blank - colon - 1) : "",
          entry.substr(0, colon).ends_with("+native") ? TableStyle::kNative : TableStyle::kPlain};
}

DdlStep Tables::record(const TableName& target_name, const Owner& owner) {
  const std::string entry = fmt::format("{}{}{}{} {}",
                                        owner.is_dropped ? "dropped"
                                        : owner.is_made  ? "made"
                                                         : "found",
                                        owner.style == TableStyle::kNative ? "+native" : "",
                                        owner.hashing.empty() ? "" : ":", owner.hashing, owner.source);
  return {metadata_.upsert(entry_of(target_name), owner.source.empty() ? "" : entry).text, target_name};
}

// Under another hashing, the rows of the copy would not be found again, and would come twice.
void Tables::refuse_other_hashing(const TableName& source, const Table& target) {
  const Owner owner = owner_of(target.name);
  if (owner.source.empty() || owner.hashing == hashing_of(target, source, config_)) return;
  throw Error(
      "The keys of {} in {} were written under another mask_key, clear_keys or exclude_columns. Go back to "
      "those options, or drop that table and bootstrap it.",
      source.quoted(), config_.url.shown());
}

void Tables::refuse_clash(const TableName& source, const TableName& target_name) {
  const Owner owner = owner_of(target_name);
  if (owner.source.empty() || owner.is_dropped || owner.source == source.quoted() || !find(source)) return;
  throw Error("{} and {} would both be the table {} in {}. Exclude one of them with the filter.",
              owner.source, source.quoted(), session_.dialect().qualified(target_name), config_.url.shown());
}

std::shared_ptr<const TargetTable> Tables::prepare(const Table& source, TypeOrigin types) {
  const TableName target_name = name_of(source.name);
  refuse_clash(source.name, target_name);
  const auto present = owner_of(target_name).is_dropped && config_.follows_ddl ? nullptr : find(source.name);
  if (present) refuse_other_hashing(source.name, present->shape);
  if (present) refuse_other_keep(*present, config_, session_.dialect());
  Table shape = copied_shape(
      chooser_.typed(source, present ? &present->shape : nullptr, style_of(source.name)), config_,
      present ? hidden_key_in(present->shape, source, config_, session_.dialect()) : HiddenKey::kKept);
  for (Column& column : shape.columns) {
    if (types == TypeOrigin::kGuessed && column.type == ColumnType::kDecimal)
      column.length = column.scale = std::nullopt;
  }
  if (!find(source.name) && !config_.follows_ddl) {
    throw TargetRefused("{} has no table {}, and sql_ddl is off", config_.url.shown(),
                        session_.dialect().qualified(target_name));
  }
  DdlSteps steps;
  if (!present) {
    plan_create(shape, IfLive::kKeep, steps);
    if (!config_.has_source && shape.keys.empty())
      log::info("The messages of {} name no key, so its copy has none.", source.name.quoted());
  } else if (owner_of(target_name).source.empty()) {
    steps.push_back(record(target_name, {.source = source.name.quoted(),
                                         .hashing = hashing_of(present->shape, source.name, config_)}));
  }
  for (const DdlStep& step : steps) session_.run_beside({step.text, source.name});
  if (!steps.empty()) known_.erase(target_name);
  add_columns(shape, *find(source.name));
  return find(source.name);
}

void Tables::add_columns(const Table& shape, const TargetTable& target) {
  const Dialect& dialect = session_.dialect();
  const TableName target_name = target.shape.name;
  std::vector<std::string> statements;
  for (const Column& column : shape.columns) {
    if (target.shape.find_column_in_any_case(dialect.column_name(column.name))) continue;
    if (!config_.follows_ddl) {
      throw TargetRefused(
          "{} lacks the column {}, and sql_ddl is off; add it, or leave it out with exclude_columns",
          dialect.qualified(target_name), dialect.quote(column.name));
    }
    statements.push_back(dialect.add_column(target_name, column, "NULL").front());
  }
  if (statements.empty()) return;
  // ALTER TABLE would wait for the open transaction, which cannot commit here.
  const bool replays = session_.kind().ddl_commits && session_.is_in_transaction();
  if (replays) session_.roll_back();
  for (const std::string& text : statements) session_.run_beside({text, shape.name});
  if (replays)
    throw TargetLost("{} has got new columns, for which the open transaction was undone.",
                     dialect.qualified(target_name));
  known_.erase(target_name);
  ++generation_;
}

TableStyle Tables::style_of(const TableName& source) {
  const auto target = find(source);
  if (!target) return TableStyle::kNative;
  const Owner owner = owner_of(target->shape.name);
  return owner.is_dropped ? TableStyle::kNative : owner.style;
}

DdlChange Tables::typed(const DdlChange& change) {
  if (!config_.follows_ddl || !change.after || !config_.captures(change.after->name)) return change;
  const bool is_made_anew = change.kind == DdlChange::Kind::kTableCreate || !config_.captures(change.name);
  const auto present = is_made_anew ? nullptr : find(change.name);
  if (!present || owner_of(present->shape.name).is_dropped)
    return chooser_.typed(change, nullptr, TableStyle::kNative);
  return chooser_.typed(change, &present->shape, style_of(change.name));
}

void Tables::widen(const Table& source, const ValueGuard::Misfit& misfit) {
  const auto target = find(source.name);
  const std::string type = chooser_.wider_type(source, misfit);
  const Table& before = target->keep == Keep::kCurrent ? target->shape : target->stored_shape;
  Table after = before;
  after.columns[before.find_column(misfit.target->name).value_or(0)].target_type = type;
  run("", plan_stored_change(session_.idle(), before, std::move(after)));
}

void Tables::follow(const DdlChange& change, std::string_view sql, const std::string& id, Closing closing) {
  using enum DdlChange::Kind;
  closing_ = std::move(closing);
  if (!config_.follows_ddl) return;
  if (change.kind == kTableAlter || change.kind == kIndex) return follow_alter(change, sql, id);
  if (journal_.has_done(id)) return;
  DdlSteps steps;
  const bool is_there = change.kind == kTableCreate && !change.before && find(change.name) &&
                        !owner_of(name_of(change.name)).is_dropped;
  if (is_there) refuse_clash(change.name, name_of(change.name));
  if (change.kind == kTableCreate && !is_there && change.after && !change.after->sequence)
    plan_create(copied_shape(*change.after, config_), change.before ? IfLive::kReplace : IfLive::kKeep,
                steps);
  if (change.kind == kTableDrop) plan_drop(change.name, steps);
  for (const auto& table : change.dropped) {
    if (config_.captures(table->name)) plan_drop(table->name, steps);
  }
  if (change.kind == kOther && find(change.name) && find(change.name)->keep == Keep::kCurrent) {
    steps.push_back({session_.dialect().delete_all(name_of(change.name)), {}});
  }
  if (change.kind == kOther) request_resnapshot(change.name);
  run(id, std::move(steps));
}

void Tables::follow_alter(const DdlChange& change, std::string_view sql, const std::string& id) {
  if (change.name != change.new_name && !journal_.has_done(id)) {
    DdlSteps steps;
    plan_rename(change, steps);
    run(id, std::move(steps));
  }
  if (!config_.captures(change.new_name) || journal_.has_done(id + "+")) return;
  const auto target = find(change.new_name);
  const bool is_described = change.before && change.after;
  if (target && !is_described) request_resnapshot(change.new_name);
  if (!target || !is_described) return;
  if (!config_.has_source && !owner_of(target->shape.name).is_made && change.kind == DdlChange::Kind::kIndex)
    return;
  refuse_other_hashing(change.name, target->shape);
  refuse_other_keep(*target, config_, session_.dialect());
  Alteration alteration = (target->keep == Keep::kCurrent ? plan_alteration : plan_kept_alteration)(
      session_.idle(), config_, *target, change, sql);
  if (alteration.needs_rows) request_resnapshot(change.new_name);
  if (Owner owner = owner_of(target->shape.name);
      std::exchange(owner.hashing, alteration.hashing) != alteration.hashing)
    alteration.steps.push_back(record(target->shape.name, owner));
  run(id + "+", std::move(alteration.steps));
}

void Tables::plan_create(const Table& source, IfLive if_live, DdlSteps& steps) {
  const TableName target_name = name_of(source.name);
  refuse_clash(source.name, target_name);
  if (!plan_vacate(source.name, if_live, steps)) return;
  if (target_name != session_.dialect().target_name_of(source.name)) {
    log::warn("The copy of {} is {}, because its own name is taken or reserved there.", source.name.quoted(),
              session_.dialect().qualified(target_name));
  }
  steps.push_back({session_.idle().create_namespace(target_name), target_name});
  steps.push_back({session_.dialect().create_table(target_name,
                                                   with_added_columns(source, config_.keep, session_.kind())),
                   target_name});
  steps.push_back(record(target_name, {.source = source.name.quoted(),
                                       .is_made = true,
                                       .hashing = hashing_of(source, source.name, config_),
                                       .style = TableStyle::kNative}));
}

void Tables::plan_drop(const TableName& source, DdlSteps& steps) {
  const TableName target_name = name_of(source);
  const std::string owner = owner_of(target_name).source;
  journal_.withdraw_resnapshot_request(source);
  if (!find(source) || (!owner.empty() && owner != source.quoted())) return;
  if (config_.drops_tables) {
    steps.push_back({"DROP TABLE " + session_.dialect().qualified(target_name), target_name});
  } else {
    log::warn("{} is gone from the source, and stays in the copy. sql_drop_tables=true would drop it.",
              source.quoted());
    plan_closing(*find(source), steps);
  }
  steps.push_back(record(target_name, {.source = config_.drops_tables ? "" : source.quoted(),
                                       .is_made = true,
                                       .is_dropped = true,
                                       .hashing = owner_of(target_name).hashing}));
}

void Tables::plan_closing(const TargetTable& target, DdlSteps& steps) {
  if (target.keep == Keep::kCurrent) return;
  for (std::string& text : closing_(target)) steps.push_back({std::move(text), target.shape.name});
}

// Returns whether the name will be free. A table that the source no longer has makes way, under another name.
bool Tables::plan_vacate(const TableName& source, IfLive if_live, DdlSteps& steps) {
  const Dialect& dialect = session_.dialect();
  const TableName target_name = name_of(source);
  if (!find(source)) return true;
  if (if_live == IfLive::kKeep && !owner_of(target_name).is_dropped) return false;
  if (config_.drops_tables) {
    steps.push_back({"DROP TABLE " + dialect.qualified(target_name), target_name});
    return true;
  }
  if (!owner_of(target_name).is_dropped) plan_closing(*find(source), steps);
  constexpr std::size_t kStemUnits = 15;  // So that no target cuts the name short.
  TableName aside = target_name;
  for (int number = 1; aside == target_name || session_.idle().describe(aside); ++number) {
    aside.table = fmt::format("{}_dropped_{}", first_utf16_units(target_name.table, kStemUnits), number);
  }
  log::warn("The copy of the earlier {} is now {}.", source.quoted(), dialect.qualified(aside));
  for (std::string& text : dialect.rename_table(target_name, aside))
    steps.push_back({std::move(text), target_name});
  return true;
}

void Tables::plan_rename(const DdlChange& change, DdlSteps& steps) {
  const TableName from = name_of(change.name);
  const TableName to = name_of(change.new_name, change.name);
  const Owner owner = owner_of(from);
  const bool is_copied = config_.captures(change.name) && find(change.name) && !owner.is_dropped &&
                         (owner.source.empty() || owner.source == change.name.quoted());
  if (!config_.captures(change.new_name)) return plan_drop(change.name, steps);
  const bool was_requested = journal_.withdraw_resnapshot_request(change.name);
  if (was_requested || (!is_copied && (config_.has_source || find(change.new_name))))
    request_resnapshot(change.new_name);
  if (!is_copied) {
    if (!change.after) return;
    // The statement's other changes are yet to be made.
    Table shape = copied_shape(change.before ? *change.before : *change.after, config_);
    shape.name = change.new_name;
    return plan_create(shape, IfLive::kReplace, steps);
  }
  if (entry_of(from) != entry_of(to)) {
    refuse_clash(change.new_name, to);
    plan_vacate(change.new_name, IfLive::kReplace, steps);
  }
  if (from != to) {
    steps.push_back({session_.idle().create_namespace(to), to});
    for (std::string& text : session_.dialect().rename_table(from, to))
      steps.push_back({std::move(text), from});
    steps.push_back(record(from, {}));
    for (TargetStatement& statement : versions_.forget(to)) steps.push_back({std::move(statement.text), to});
  }
  steps.push_back(record(to, {.source = change.new_name.quoted(),
                              .is_made = owner.is_made,
                              .hashing = owner.hashing,
                              .style = owner.style}));
}

void Tables::request_resnapshot(const TableName& source) {
  if (config_.has_source) {
    log::info("A schema change has changed rows of {} without logging them, so it is copied again.",
              source.quoted());
  }
  journal_.request_resnapshot(source);
}

void Tables::run(const std::string& id, DdlSteps steps) {
  if (steps.empty()) return;
  journal_.run(id, std::move(steps));
  known_.clear();
  ++generation_;
}

}  // namespace rowcast::sql
