#include "ddl_follower.h"

#include "../history/keep_setting.h"
#include "../history/kept_alteration.h"
#include "../tables/copied_shape.h"
#include "rowcast/base/log.h"

namespace rowcast::sql {
namespace {

bool changes_key(const TableEdit& edit) {
  return edit.key_change != KeyChange::kNone ||
         std::ranges::any_of(edit.columns, [&](const ColumnEdit& column) {
           return edit.keyed.find_column(column.name).has_value();
         });
}

}  // namespace

void DdlFollower::follow(const DdlChange& change, const std::string& id) {
  using enum DdlChange::Kind;
  if (!config_.follows_ddl) return follow_without_ddl(change);
  DdlJournal& journal = tables_.journal();
  const bool alters = change.kind == kTableAlter || change.kind == kIndex;
  const bool renames = alters && change.name != change.new_name;
  // An online schema change may also swap its tables by two statements in a row.
  if (!journal.has_done(id + "-") && !journal.has_done(id) && !journal.has_done(id + "+")) {
    if (const auto last = tables_.refills().vacancy(config_.client_id)) {
      steps_.push_back(tables_.refills().record_vacancy(config_.client_id, std::nullopt));
      if (renames && change.new_name == last->name && change.name != last->new_name) bring_back(*last);
      run(id + "-");
    }
  }
  if (!journal.has_done(id)) {
    if (renames) plan_rename(change);
    if (change.kind == kTableCreate) plan_create(change);
    if (change.kind == kTableDrop) plan_drop(change.name, change.before.get());
    for (const auto& table : change.dropped) {
      if (config_.captures(table->name)) plan_drop(table->name, table.get());
    }
    if (change.kind == kOther) plan_refill(change);
    run(id);
  }
  if (!alters || !config_.captures(change.new_name) || journal.has_done(id + "+")) return;
  plan_alter(change);
  run(id + "+");
}

void DdlFollower::run(const std::string& id) { tables_.run(id, std::exchange(steps_, {})); }

// A work table must not outlast the definition that it was made from.
void DdlFollower::follow_without_ddl(const DdlChange& change) {
  if (change.name.table.empty()) return;
  const bool was_refilled = refiller_.plan_abandon(change.name, steps_);
  if (change.kind == DdlChange::Kind::kOther || (was_refilled && change.kind != DdlChange::Kind::kTableDrop))
    request_resnapshot(change.new_name);
  run("");
}

void DdlFollower::plan_create(const DdlChange& change) {
  const TableName target_name = tables_.name_of(change.name);
  if (!change.before && tables_.live(change.name) && !tables_.owners().of(target_name).is_dropped)
    return tables_.refuse_clash(change.name, target_name);
  if (!change.after || change.after->sequence) return;
  const Table shape = copied_shape(*change.after, config_);
  // A dump that is loaded drops each table and makes it again.
  const std::optional<Vacancy> vacancy = vacancy_of(change.name);
  const auto is_there_again = [&](const Column& column) {
    return change.after->find_column(column.name).has_value();
  };
  if (vacancy && std::ranges::all_of(vacancy->lineage.earlier.columns, is_there_again))
    return plan_takeover(*vacancy, {.name = change.name, .definition = *change.after, .is_complete = true});
  refiller_.plan_abandon(change.name, steps_);
  if (change.before) plan_closing(change.name);
  tables_.plan_create(shape, change.before ? Tables::IfLive::kReplace : Tables::IfLive::kKeep, steps_);
}

void DdlFollower::plan_drop(const TableName& source, const Table* definition) {
  const TableName target_name = tables_.name_of(source);
  Owner owner = tables_.owners().of(target_name);
  tables_.journal().withdraw_resnapshot_request(source);
  const Lineage lineage = lineage_of(source, definition);
  refiller_.plan_abandon(source, steps_);
  if (!tables_.live(source) || (!owner.source.empty() && owner.source != source.quoted())) return;
  if (config_.drops_tables) {
    tables_.plan_drop(target_name, steps_);
    steps_.push_back(tables_.owners().record(target_name, {}));
    return;
  }
  log::warn("{} is gone from the source, and stays in the copy. sql_drop_tables=true would drop it.",
            source.quoted());
  if (owner.is_dropped) return;
  plan_closing(source);
  owner.source = source.quoted();
  owner.is_made = owner.is_dropped = true;
  steps_.push_back(tables_.owners().record(target_name, owner));
  steps_.push_back(
      tables_.refills().record_vacancy(vacancy_key(source), Vacancy{Vacancy::Kind::kDropped, lineage}));
}

void DdlFollower::plan_closing(const TableName& source) {
  const auto live = tables_.live(source);
  if (!live || live->keep == Keep::kCurrent || config_.drops_tables ||
      tables_.owners().of(live->shape.name).is_dropped)
    return;
  for (std::string& text : closing_(*live)) steps_.push_back({std::move(text), live->shape.name});
}

// The rows have changed, and `change.after` is null if the definition is unknown.
void DdlFollower::plan_refill(const DdlChange& change) {
  const TableName& source = change.new_name;
  request_resnapshot(source);
  const auto live = tables_.live(source);
  if (!live || !(tables_.is_staged(source) || refiller_.can_stage(*live))) return;
  Lineage lineage = lineage_of(source, change.before.get());
  if (change.before && change.after && change.kind != DdlChange::Kind::kOther) lineage.follow(change);
  refiller_.plan_staging(source, lineage, change.after.get(), steps_);
}

void DdlFollower::plan_alter(const DdlChange& change) {
  const auto live = tables_.live(change.new_name);
  if (!live) return;
  if (!change.before || !change.after) return plan_refill(change);
  if (!config_.has_source && !tables_.owners().of(live->shape.name).is_made &&
      change.kind == DdlChange::Kind::kIndex)
    return;
  if (tables_.is_staged(change.new_name)) return plan_alter_staged(change);
  tables_.refuse_other_hashing(change.new_name, live->shape);
  plan_alter_in_place(change, *live);
}

void DdlFollower::plan_alter_in_place(const DdlChange& change, const TargetTable& live) {
  refuse_other_keep(live, config_, session_.dialect());
  const PlanningTools tools = tables_.tools();
  // An index of rowcast's own may have been dropped for this change.
  TargetTable present = live;
  if (live.keep == Keep::kCurrent) present = tools.dialect.describe(live.shape.name).value_or(live);
  Alteration alteration = plan_alteration(tools, present, change);
  if (alteration.needs_rows && refiller_.can_stage(live)) return plan_refill(change);
  append_steps(live.keep == Keep::kCurrent ? tools.editor.alter(alteration.edit)
                                           : plan_kept_alteration(tools, live, change, alteration),
               steps_);
  const bool spoils_sweep = changes_key(alteration.edit) && refiller_.plan_abandon(change.new_name, steps_);
  if (alteration.needs_rows || spoils_sweep) request_resnapshot(change.new_name);
  refiller_.add_records(change.new_name, alteration, steps_);
}

void DdlFollower::plan_alter_staged(const DdlChange& change) {
  const auto staging = tables_.find(change.new_name);
  if (!staging) return plan_refill(change);
  const Alteration alteration = plan_alteration(tables_.tools(), *staging, change);
  if (alteration.needs_rows || alteration.edit.key_change != KeyChange::kNone) return plan_refill(change);
  append_steps(tables_.tools().editor.alter(alteration.edit), steps_);
  Refill refill = *tables_.refills().of(change.new_name);
  refill.lineage.follow(change);
  steps_.push_back(tables_.refills().record(change.new_name, std::move(refill)));
}

bool DdlFollower::is_copied(const TableName& source) {
  const Owner owner = tables_.owners().of(tables_.name_of(source));
  return config_.captures(source) && tables_.live(source) && !owner.is_dropped &&
         (owner.source.empty() || owner.source == source.quoted());
}

Lineage DdlFollower::lineage_of(const TableName& source, const Table* definition) {
  return tables_.is_staged(source) ? tables_.refills().of(source)->lineage : Lineage::from(definition);
}

void DdlFollower::request_resnapshot(const TableName& source) {
  if (config_.has_source) {
    log::info("A schema change has changed rows of {} without logging them, so it is copied again.",
              source.quoted());
  }
  tables_.journal().request_resnapshot(source);
}

}  // namespace rowcast::sql
