#include "../tables/copied_shape.h"
#include "ddl_follower.h"

namespace rowcast::sql {

void DdlFollower::plan_rename(const DdlChange& change) {
  TableOwners& owners = tables_.owners();
  const TableName from = tables_.name_of(change.name);
  const TableName to = tables_.name_of(change.new_name, change.name);
  const bool keeps_table = tables_.is_same(from, to);
  const bool has_copy = is_copied(change.name);
  const bool was_requested = tables_.journal().withdraw_resnapshot_request(change.name);
  Arrival arrival{.name = change.new_name, .owner = owners.of(from)};
  // The statement's other changes are yet to be made.
  if (change.after) {
    arrival.definition = change.before ? *change.before : *change.after;
    arrival.definition->name = change.new_name;
  }
  arrival.is_complete = has_copy && !was_requested && tables_.refills().of(change.name) == nullptr &&
                        (!config_.has_source || filled_.is_filled(change.name));
  // Without the source, a table that keeps old rows could not get those of its successor.
  const bool can_stay = has_copy && !keeps_table && (config_.has_source || config_.keep == Keep::kCurrent);
  if (change.is_replaced && can_stay) {
    if (was_requested && config_.captures(change.new_name)) request_resnapshot(change.new_name);
    return plan_staying(change, std::move(arrival));
  }
  if (!config_.captures(change.new_name)) return plan_drop(change.name, change.before.get());

  if (has_copy) arrival.rows = from;
  const std::optional<Vacancy> vacancy = keeps_table ? std::nullopt : vacancy_of(change.new_name);
  if (vacancy && !(has_copy && outranks_dropped_table(change, *vacancy))) {
    // The rows that the newcomer has kept stay with it.
    if (has_copy && config_.keep != Keep::kCurrent) {
      plan_drop(change.name, change.before.get());
      arrival.rows.reset();
      arrival.is_complete = false;
    }
    refiller_.plan_abandon(change.name, steps_);
    plan_takeover(*vacancy, arrival);
    if (arrival.rows) steps_.push_back(owners.record(from, {}));
    return;
  }
  if (was_requested) request_resnapshot(change.new_name);
  if (keeps_table && has_copy) {
    tables_.plan_rename(from, to, steps_);
    if (from != to) steps_.push_back(owners.record(from, {}));
    arrival.owner.source = change.new_name.quoted();
    steps_.push_back(owners.record(to, arrival.owner));
  } else {
    plan_move(arrival);
    if (!has_copy) return;
    steps_.push_back(owners.record(from, {}));
  }
  if (can_stay && change.before && !tables_.is_staged(change.name)) {
    steps_.push_back(tables_.refills().record_vacancy(
        config_.client_id,
        Vacancy{Vacancy::Kind::kRenamed, Lineage::from(change.after.get()), change.name, change.new_name}));
  }
  steps_.push_back(tables_.refills().rename(change.name, change.new_name));
}

// Of a renamed table and a dropped one with its new name, only one can go on in the target. It is the one on
// which users have built more.
bool DdlFollower::outranks_dropped_table(const DdlChange& change, const Vacancy& vacancy) {
  if (vacancy.kind != Vacancy::Kind::kDropped || !change.before) return false;
  const Additions own = additions_to(change.name, *change.before);
  return own.has_views || own > additions_to(change.new_name, vacancy.lineage.earlier);
}

DdlFollower::Additions DdlFollower::additions_to(const TableName& source, const Table& definition) {
  const Table& target = tables_.live(source)->shape;
  TableEditor& editor = tables_.tools().editor;
  const auto is_in_use = [&](const Column& column) { return editor.is_in_use(target, column.name); };
  return {.has_views = std::ranges::any_of(target.columns, is_in_use),
          .has_columns = target.columns.size() > definition.columns.size(),
          .indexes = indexes_.count_others(target.name),
          .has_grants = editor.has_grants(target.name)};
}

// The table stays for the one that is about to take its name, and a clone of it gets the new name.
void DdlFollower::plan_staying(const DdlChange& change, Arrival arrival) {
  const Lineage lineage = lineage_of(change.name, change.before.get());
  if (config_.captures(change.new_name)) {
    if (change.before && !tables_.is_staged(change.name))
      arrival.rows = refiller_.clone(*change.before, "moving");
    if (arrival.rows && tables_.refills().of(change.name) != nullptr) request_resnapshot(change.new_name);
    arrival.owner.is_made = true;
    const std::optional<Vacancy> vacancy = vacancy_of(change.new_name);
    vacancy && vacancy->kind == Vacancy::Kind::kReplaced ? plan_takeover(*vacancy, arrival)
                                                         : plan_move(arrival);
  }
  refiller_.plan_abandon(change.name, steps_);
  steps_.push_back(
      tables_.refills().record_vacancy(vacancy_key(change.name), Vacancy{Vacancy::Kind::kReplaced, lineage}));
}

void DdlFollower::plan_move(const Arrival& arrival) {
  const TableName to = tables_.name_of(arrival.name);
  refiller_.plan_abandon(arrival.name, steps_);
  if (!arrival.rows && (config_.has_source || tables_.live(arrival.name))) request_resnapshot(arrival.name);
  if (!arrival.rows && !arrival.definition) return;
  plan_closing(arrival.name);
  if (!arrival.rows)
    return tables_.plan_create(copied_shape(*arrival.definition, config_), Tables::IfLive::kReplace, steps_);
  tables_.refuse_clash(arrival.name, to);
  tables_.plan_vacate(arrival.name, Tables::IfLive::kReplace, steps_);
  tables_.plan_rename(*arrival.rows, to, steps_);
  Owner owner = arrival.owner;
  owner.source = arrival.name.quoted();
  steps_.push_back(tables_.owners().record(to, owner));
}

std::string DdlFollower::vacancy_key(const TableName& source) {
  return tables_.owners().key_of(tables_.name_of(source));
}

// Returns it only if the table can still be taken over.
std::optional<Vacancy> DdlFollower::vacancy_of(const TableName& source) {
  const auto live = tables_.live(source);
  std::optional<Vacancy> vacancy = live ? tables_.refills().vacancy(vacancy_key(source)) : std::nullopt;
  if (!vacancy || vacancy->kind == Vacancy::Kind::kReplaced) return vacancy;
  const Owner owner = tables_.owners().of(live->shape.name);
  const bool serves = owner.is_dropped && owner.source == source.quoted() && live->keep == Keep::kCurrent &&
                      config_.keep == Keep::kCurrent && !config_.drops_tables &&
                      !vacancy->lineage.earlier.columns.empty();
  return serves ? vacancy : std::nullopt;
}

void DdlFollower::plan_takeover(const Vacancy& vacancy, const Arrival& arrival) {
  const TableName& source = arrival.name;
  const auto live = tables_.live(source);
  if (vacancy.kind == Vacancy::Kind::kDropped) {
    // A rename reads all of SQLite's schema. It is needed only where a crash could leave half a clone.
    const TableName aside = tables_.name_aside(source);
    if (session_.kind().ddl_commits) {
      tables_.plan_rename(refiller_.clone(vacancy.lineage.earlier, "aside"), aside, steps_);
    } else {
      refiller_.clone_as(vacancy.lineage.earlier, aside);
    }
  }
  Owner owner = tables_.owners().of(live->shape.name);
  owner.source = source.quoted();
  owner.is_dropped = false;
  steps_.push_back(tables_.owners().record(live->shape.name, owner));
  steps_.push_back(tables_.refills().record_vacancy(vacancy_key(source), std::nullopt));

  const std::optional<DdlChange> change =
      arrival.definition ? std::optional(vacancy.lineage.change_to(*arrival.definition)) : std::nullopt;
  std::optional<TableName> rows = arrival.rows;
  if (change && arrival.is_complete && !rows) rows = refiller_.make_empty_successor(*change);
  std::optional<Switch> planned;
  if (change && arrival.is_complete && live->keep == Keep::kCurrent)
    planned = refiller_.plan_switch(*change, *tables_.describe(rows.value_or(TableName())));
  if (planned && (planned->keeps_types || !arrival.rows || !config_.has_source)) {
    refiller_.add_switch(*change, *planned, steps_);
  } else if (refiller_.can_stage(*live)) {
    request_resnapshot(source);
    refiller_.plan_staging(source, vacancy.lineage, change ? change->after.get() : nullptr, steps_);
  } else {
    if (change) plan_alter_in_place(tables_.typed_as_live(*change), *live);
    request_resnapshot(source);
  }
  if (rows) tables_.plan_drop(*rows, steps_);
}

// Undoes the last rename, as if the table had stayed.
void DdlFollower::bring_back(const Vacancy& vacancy) {
  if (tables_.live(vacancy.name) || !is_copied(vacancy.new_name) ||
      tables_.refills().of(vacancy.new_name) != nullptr)
    return;
  const TableName home = tables_.name_of(vacancy.name);
  const TableName away = tables_.name_of(vacancy.new_name);
  const TableName clone = refiller_.clone(vacancy.lineage.earlier, "moving");
  tables_.plan_rename(away, home, steps_);
  tables_.plan_rename(clone, away, steps_);
  Owner owner = tables_.owners().of(away);
  owner.source = vacancy.name.quoted();
  steps_.push_back(tables_.owners().record(home, owner));
  steps_.push_back(tables_.refills().record_vacancy(vacancy_key(vacancy.name),
                                                    Vacancy{Vacancy::Kind::kReplaced, vacancy.lineage}));
}

}  // namespace rowcast::sql
