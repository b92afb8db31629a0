#include "refiller.h"

#include <fmt/format.h>

#include "../history/kept_columns.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {

bool Refiller::can_stage(const TargetTable& live) {
  return config_.has_source && !config_.is_verifier && live.keep == Keep::kCurrent &&
         !session_.idle()
              .query(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1",
                                 session_.dialect().qualified(live.shape.name), live.within("1 = 1")))
              .empty();
}

// It stands beside the metadata table, out of the readers' way. A renamed table may still have the first
// name.
TableName Refiller::new_work_table(const TableName& source, std::string_view purpose) {
  const std::string database = session_.dialect().target_name_of({"", MetadataTable::kName}).database;
  const std::string client = config_.transforms.names().covers(source) ? config_.client_id : "";
  TableName name = work_table_for({database, client + source.quoted()}, purpose);
  while (std::ranges::any_of(tables_.refills().all(),
                             [&](const auto& entry) { return entry.second.work_table == name; }))
    name = work_table_for(name, purpose);
  return name;
}

Table Refiller::shape_for(const DdlChange& change) {
  return shape_after(tables_.tools(), *tables_.live(change.name), tables_.typed_as_live(change));
}

void Refiller::plan_work_table(const TableName& name, const Table& shape, DdlSteps& steps) const {
  steps.push_back({"DROP TABLE IF EXISTS " + session_.dialect().qualified(name), name});
  steps.push_back({session_.dialect().create_table(name, shape), name});
}

void Refiller::plan_staging(const TableName& source, const Lineage& lineage, const Table* present,
                            DdlSteps& steps) {
  Refill refill{.lineage = lineage, .client_id = config_.client_id};
  plan_abandon(source, steps);
  refill.work_table = new_work_table(source, "staging");
  if (present != nullptr)
    plan_work_table(refill.work_table, shape_for(refill.lineage.change_to(*present)), steps);
  steps.push_back(tables_.refills().record(source, std::move(refill)));
}

Switch Refiller::plan_switch(const DdlChange& change, const TargetTable& staging) {
  return sql::plan_switch(tables_.tools(), *tables_.live(change.name), tables_.typed_as_live(change),
                          staging);
}

void Refiller::add_switch(const DdlChange& change, const Switch& planned, DdlSteps& steps) {
  // An index of rowcast's own may not suit the new types.
  indexes_.prepare_for(tables_.typed_as_live(change));
  TableEdit edit = planned.alteration.edit;
  edit.present = session_.idle().describe(edit.present.name).value_or(TargetTable()).shape;
  append_steps(tables_.tools().editor.alter_and_merge(edit, planned.merge), steps);
  add_records(change.name, planned.alteration, steps);
  tables_.plan_new_versions(edit.present.name, steps);
}

void Refiller::add_records(const TableName& source, const Alteration& alteration, DdlSteps& steps) {
  const TableName target_name = tables_.name_of(source);
  for (const std::string& warning : alteration.warnings) log::warn("{}", warning);
  if (Owner owner = tables_.owners().of(target_name);
      std::exchange(owner.hashing, alteration.hashing) != alteration.hashing)
    steps.push_back(tables_.owners().record(target_name, owner));
  if (alteration.edit.key_change != KeyChange::kNone) tables_.plan_new_versions(target_name, steps);
}

bool Refiller::plan_abandon(const TableName& source, DdlSteps& steps) {
  const Refill* const refill = tables_.refills().of(source);
  if (refill == nullptr) return false;
  const TableName work_table = refill->work_table;
  steps.push_back(tables_.refills().erase(source));
  steps.push_back({"DROP TABLE IF EXISTS " + session_.dialect().qualified(work_table), work_table});
  tables_.plan_new_versions(work_table, steps);
  return true;
}

TableName Refiller::clone(const Table& definition, std::string_view purpose) {
  TableName name = work_table_for(tables_.live(definition.name)->shape.name, purpose);
  clone_as(definition, name);
  return name;
}

void Refiller::clone_as(const Table& definition, const TableName& name) {
  const Dialect& dialect = session_.dialect();
  const auto live = tables_.live(definition.name);
  DdlSteps steps;
  plan_work_table(name, with_added_columns(shape_for(no_change_to(definition)), live->keep, dialect.kind()),
                  steps);
  tables_.run("", std::move(steps));
  TableEditor& editor = tables_.tools().editor;
  const std::vector<DeclaredColumn> present = editor.declared_columns(live->shape.name);
  std::vector<std::string> names;
  for (const DeclaredColumn& column : editor.declared_columns(name)) {
    if (std::ranges::count(present, column.name, &DeclaredColumn::name) > 0)
      names.push_back(dialect.quote(column.name));
  }
  const auto [lenient, strict] = dialect.leniency();
  tables_.run("", {{.text = fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", dialect.qualified(name),
                                        fmt::join(names, ", "), dialect.qualified(live->shape.name)),
                    .target_name = name,
                    .before = {dialect.delete_all(name), lenient},
                    .after = strict}});
}

TableName Refiller::make_empty_successor(const DdlChange& change) {
  TableName name = new_work_table(change.name, "staging");
  DdlSteps steps;
  plan_work_table(name, shape_for(change), steps);
  tables_.run("", std::move(steps));
  return name;
}

void Refiller::prepare(const Table& source) {
  const Refill* const refill = config_.is_verifier ? nullptr : tables_.refills().of(source.name);
  if (refill == nullptr || (tables_.live(source.name) && tables_.describe(refill->work_table))) return;
  // Someone may have dropped one of the two tables.
  if (refill->is_filling) tables_.journal().request_resnapshot(source.name);
  DdlSteps steps;
  if (tables_.live(source.name) && refill->kind == Refill::Kind::kStaging) {
    plan_staging(source.name, refill->lineage, &source, steps);
  } else {
    plan_abandon(source.name, steps);
  }
  tables_.run("", std::move(steps));
}

// Where a row is only ever replaced whole, a snapshot would reset the user's columns.
bool Refiller::can_sweep(const Table& source, const TargetTable& live) const {
  const Dialect& dialect = session_.dialect();
  std::vector<const Column*> copied;
  for (const Column& column : source.columns)
    copied.push_back(copied_column(config_, dialect, source.name, column, live.shape).target);
  const auto is_copied = [&](const Column& column) {
    return column.generated || std::ranges::count(copied, &column) > 0;
  };
  const std::vector<std::size_t> key = live.shape.primary_key();
  return !key.empty() &&
         std::ranges::all_of(key, [&](std::size_t index) { return is_copied(live.shape.columns[index]); }) &&
         (!dialect.kind().needs_row_versions || std::ranges::all_of(live.shape.columns, is_copied));
}

void Refiller::plan_sweep(const Table& source, const TargetTable& live, DdlSteps& steps) {
  const Dialect& dialect = session_.dialect();
  Table shape = shape_for(no_change_to(source));
  std::erase_if(shape.columns, [&](const Column& column) {
    return std::ranges::count(shape.keys.at(0).columns, column.name) == 0;
  });
  std::vector<std::string> names;
  for (const std::size_t index : live.shape.primary_key())
    names.push_back(dialect.quote(live.shape.columns[index].name));
  const TableName keys = new_work_table(source.name, "unseen");
  const auto [lenient, strict] = dialect.leniency();
  plan_work_table(keys, shape, steps);
  steps.push_back({.text = fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}", dialect.qualified(keys),
                                       fmt::join(names, ", "), dialect.current_rows(live)),
                   .target_name = keys,
                   .before = {dialect.delete_all(keys), lenient},
                   .after = strict});
  Refill refill{.kind = Refill::Kind::kSweep, .work_table = keys, .is_filling = true};
  refill.client_id = config_.client_id;
  steps.push_back(tables_.refills().record(source.name, std::move(refill)));
}

void Refiller::start_snapshot(const Table& source, SnapshotExtent extent) {
  const auto live = source.columns.empty() ? nullptr : tables_.live(source.name);
  if (!live) return;
  DdlSteps steps;
  if (tables_.is_staged(source.name)) {
    Refill refill = *tables_.refills().of(source.name);
    // The end of a snapshot of only some rows must not be taken for that of one which it has cut short.
    if (extent == SnapshotExtent::kWholeTable) {
      steps.push_back({session_.dialect().delete_all(refill.work_table), refill.work_table});
    } else if (refill.is_filling) {
      tables_.journal().request_resnapshot(source.name);
    }
    refill.is_filling = extent == SnapshotExtent::kWholeTable;
    steps.push_back(tables_.refills().record(source.name, std::move(refill)));
    return run_at_marker(std::move(steps));
  }
  plan_abandon(source.name, steps);
  if (extent == SnapshotExtent::kWholeTable && can_stage(*live)) {
    // A switch would replace the rows of other shards too.
    if (live->shard ? !live->shape.primary_key().empty() : can_sweep(source, *live)) {
      plan_sweep(source, *live, steps);
    } else if (!live->shard) {
      plan_staging(source.name, Lineage::from(&source), &source, steps);
      Refill refill = *tables_.refills().of(source.name);
      refill.is_filling = true;
      steps.back() = tables_.refills().record(source.name, std::move(refill));
    }
  }
  run_at_marker(std::move(steps));
}

std::shared_ptr<const TargetTable> Refiller::unseen_keys(const TableName& source) {
  const Refill* const refill = tables_.refills().of(source);
  return refill != nullptr && refill->kind == Refill::Kind::kSweep ? tables_.describe(refill->work_table)
                                                                   : nullptr;
}

void Refiller::prepare_for_widening(const TableName& source, const Column& target) {
  const auto keys = unseen_keys(source);
  if (!keys || !keys->shape.find_column_in_any_case(target.name)) return;
  DdlSteps steps;
  plan_abandon(source, steps);
  tables_.journal().request_resnapshot(source);
  tables_.run("", std::move(steps));
}

// A snapshot of a table that is gone ends with no columns, and before its last row.
void Refiller::sweep(const Table& source, SetChanges& changes, Moment moment) {
  const Dialect& dialect = session_.dialect();
  const auto keys = source.columns.empty() ? nullptr : unseen_keys(source.name);
  const auto live = keys ? tables_.live(source.name) : nullptr;
  if (!live ||
      session_.idle().query(fmt::format("SELECT 1 FROM {} LIMIT 1", dialect.current_rows(*keys))).empty())
    return;
  std::vector<std::string> names;
  for (const std::size_t index : live->shape.primary_key())
    names.push_back(dialect.exact(live->shape.columns[index]));
  changes.delete_rows(
      *live,
      fmt::format("({0}) IN (SELECT {0} FROM {1})", fmt::join(names, ", "), dialect.current_rows(*keys)),
      moment);
}

// They are the staging table's columns that the source's definition has not given it.
void Refiller::merge_script_columns(const TableName& source, Merge& merge) {
  const auto live = tables_.live(source);
  DdlSteps steps;
  for (const Column& column : merge.staging.shape.columns) {
    const auto is_same = [&](const Column& merged) {
      return fold_case(merged.name) == fold_case(column.name);
    };
    if (std::ranges::any_of(merge.columns, is_same)) continue;
    merge.columns.push_back(column);
    if (!live->shape.find_column_in_any_case(column.name))
      steps.push_back(
          {session_.dialect().add_column(live->shape.name, column, "NULL").front(), live->shape.name});
  }
  tables_.run("", std::move(steps));
}

void Refiller::finish_snapshot(const Table& source) {
  const Refill* const refill = tables_.refills().of(source.name);
  if (refill == nullptr || !refill->is_filling) return;
  DdlSteps steps;
  if (refill->kind == Refill::Kind::kStaging) {
    if (source.columns.empty()) return;
    const auto staging = tables_.describe(refill->work_table);
    if (!staging || !tables_.live(source.name)) return prepare(source);
    end_transaction();
    const DdlChange change = refill->lineage.change_to(source);
    Switch planned = plan_switch(change, *staging);
    if (config_.script) merge_script_columns(source.name, planned.merge);
    add_switch(change, planned, steps);
    log::info("The copy of {} switches to its new rows.", source.name.quoted());
  }
  plan_abandon(source.name, steps);
  run_at_marker(std::move(steps));
}

void Refiller::run_at_marker(DdlSteps steps) {
  if (!steps.empty()) end_transaction();
  tables_.run("", std::move(steps));
}

// A checkpoint stands just before each piece of a snapshot, so only rows that may come twice commit early.
void Refiller::end_transaction() {
  if (session_.kind().ddl_commits && session_.is_in_transaction()) session_.commit({}).get();
}

}  // namespace rowcast::sql
