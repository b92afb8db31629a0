#include "new_masks.h"

#include "../tables/copied_shape.h"
#include "remasking.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

Table without_dropped(Table shape, const MaskFinder& mask_of) {
  std::erase_if(shape.columns, [&](const Column& column) {
    const ColumnMask* const mask = mask_of(column.name);
    return mask != nullptr && mask->kind == ColumnMask::Kind::kDrop;
  });
  return shape;
}

}  // namespace

void NewMasks::apply() const {
  if (config.transforms.names().has_merges()) {
    for (const TableName& target_name : tables.merges().target_names()) apply_to_merged_table(target_name);
  }
  if (config.transforms.masks().empty()) return;
  for (const auto& entry : tables.owners().by_source()) {
    if (config.transforms.masks().may_cover(entry.first)) apply_to_table(entry.first);
  }
}

// The copy's text of a value is not always the source's, from which a hash is to be made.
void NewMasks::request_resnapshot(const TableName& source) const {
  if (config.has_source && config.captures(source)) tables.journal().request_resnapshot(source);
}

void NewMasks::apply_to_table(const TableName& source) const {
  const MaskRules& masks = config.transforms.masks();
  const auto target = tables.live(source);
  Owner owner = target ? tables.owners().of(target->shape.name) : Owner();
  if (owner.source != source.quoted() || owner.hashing == hashing_of(target->shape, source, config)) return;
  const std::string earlier = owner.hashing;
  const MaskFinder mask_of = [&](const std::string& column) {
    return earlier.find(mask_digest(source, column, config)) == std::string::npos ? masks.find(source, column)
                                                                                  : nullptr;
  };
  Table shape = target->shape;
  shape.name = source;
  masks.require_maskable(shape);
  owner.hashing = hashing_of(without_dropped(shape, mask_of), source, config);
  const auto still_holds = [&](std::string_view digest) {
    return owner.hashing.find(digest) != std::string::npos;
  };
  if (!config.follows_ddl || !std::ranges::all_of(split_list(earlier, kDigestJoint), still_holds))
    fail_on_other_hashing(source, config);

  DdlSteps steps;
  if (tables.is_staged(source)) {
    const Lineage lineage = tables.refills().of(source)->lineage;
    refiller.plan_staging(source, lineage, nullptr, steps);
  } else {
    refiller.plan_abandon(source, steps);
  }
  for (const TableName& name : tables.names_aside(source)) {
    if (const auto aside = tables.describe(name))
      plan_remasking(config, session, tables, *aside, mask_of, steps);
  }
  plan_remasking(config, session, tables, *target, mask_of, steps);
  steps.push_back(tables.owners().record(target->shape.name, owner));
  tables.run("", std::move(steps));
  session.commit({}).get();
  if (!owner.is_dropped) request_resnapshot(source);
}

void NewMasks::apply_to_merged_table(const TableName& target_name) const {
  const TableNames& names = config.transforms.names();
  const auto is_shard = [&](const TableName& source) {
    return names.is_shard(source) && tables.name_of(source) == target_name;
  };
  MergeRecord record = tables.merges().of(target_name);
  std::map<std::string, const ColumnMask*> added;
  for (Column& column : record.shape.columns) {
    MergeRecord::Origin& origin = record.origins.at(column.name);
    const std::string digest = mask_digest(origin.source, column.name, config);
    if (!is_shard(origin.source) || origin.mask == digest || !tables.describe(target_name)) continue;
    // Another daemon would go on writing clear values.
    if (!origin.mask.empty() || !config.follows_ddl || record.client_ids != std::set{config.client_id})
      fail_on_other_hashing(names.of(origin.source), config);
    config.transforms.masks().require_maskable(
        {.name = origin.source, .columns = record.shape.columns, .keys = record.shape.keys});
    const ColumnMask* const mask = config.transforms.masks().find(origin.source, column.name);
    added[session.dialect().column_name(column.name)] = mask;
    origin.mask = digest;
    column = mask->applied_to(column);
  }
  if (added.empty()) return;
  const MaskFinder mask_of = [&](const std::string& column) {
    return added.contains(column) ? added.at(column) : nullptr;
  };
  record.shape = without_dropped(record.shape, mask_of);
  std::erase_if(record.origins, [&](const auto& entry) { return !record.shape.find_column(entry.first); });
  ++record.retypings;
  const std::vector<TableName> copied = filled.recorded_tables();
  merged.change(target_name, MergedTables::OpenWork::kCommit, [&] {
    DdlSteps steps;
    for (const TableName& source : copied) {
      if (!is_shard(source)) continue;
      refiller.plan_abandon(source, steps);
      request_resnapshot(source);
    }
    plan_remasking(config, session, tables, *tables.describe(target_name), mask_of, steps);
    steps.push_back(tables.merges().record(target_name, record));
    return steps;
  });
}

}  // namespace rowcast::sql
