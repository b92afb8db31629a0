#include "damaged_tables.h"

#include <nlohmann/json.hpp>

#include "rowcast/base/log.h"
#include "rowcast/schema/table_name_json.h"

namespace rowcast::sql {

DamagedTables::DamagedTables(Copy& copy, const CopyConfig& config)
    : copy_(copy), config_(config), name_("damaged:" + config.client_id) {
  const std::string stored = config.has_source ? copy.metadata().read(name_) : "";
  if (stored.empty()) return;
  const auto state = nlohmann::json::parse(stored);
  state.at("last_read").get_to(last_read_);
  state.at("was_complete").get_to(was_complete_);
  is_reading_ = true;
  for (const nlohmann::json& each : state.at("tables")) {
    Entry entry{each.at("table").get<TableName>(), each.at("damage").get<Damage>(),
                each.at("due").get<bool>()};
    if (config.captures(entry.table)) entries_.push_back(std::move(entry));
  }
}

bool DamagedTables::is_complete(const TableName& table) const {
  if (!config_.has_source) return true;
  const auto entry = std::ranges::find(entries_, table, &Entry::table);
  if (entry != entries_.end() && entry->damage == Damage::kWrongValues) return false;
  return copy_.is_filled(table) || (is_being_read(table) && was_complete_);
}

void DamagedTables::add(const TableName& table, Damage damage) {
  auto entry = std::ranges::find(entries_, table, &Entry::table);
  if (entry == entries_.end()) entry = entries_.insert(entry, {table, damage, false});
  has_changed_ |= !entry->is_due || damage > entry->damage;
  entry->is_due = true;
  entry->damage = std::max(entry->damage, damage);
}

void DamagedTables::request() {
  for (Entry& entry : entries_) {
    if (!entry.is_due || is_being_read(entry.table) || std::exchange(entry.is_requested, true)) continue;
    if (config_.has_source)
      log::info("The copy cannot follow a cascade through {}, so that table is read again.",
                entry.table.quoted());
    copy_.request_resnapshot(entry.table);
  }
  if (!config_.has_source) entries_.clear();
}

void DamagedTables::on_snapshot_start(const Table& source, SnapshotExtent extent) {
  const TableName& table = source.name;
  const bool is_child = std::ranges::any_of(source.foreign_keys, &ForeignKey::cascades);
  was_complete_ = is_child && is_complete(table);
  last_read_ = table;
  is_reading_ = true;
  has_changed_ |= is_child || !entries_.empty();
  for (Entry& entry : entries_) {
    const bool is_repaired = entry.table == table && extent == SnapshotExtent::kWholeTable;
    // Another table's repair has been given up, if it has not ended.
    if (is_repaired || !entry.is_due) entry = {entry.table, entry.damage, !is_repaired};
  }
}

void DamagedTables::on_snapshot_end(const TableName& table) {
  is_reading_ = false;
  has_changed_ |=
      std::erase_if(entries_, [&](const Entry& entry) { return entry.table == table && !entry.is_due; }) > 0;
}

void DamagedTables::resume(const std::set<TableName>& being_read) {
  is_reading_ &= being_read.contains(last_read_);
  // A repair that has lost its job has to start again.
  for (Entry& entry : entries_) entry.is_due |= !being_read.contains(entry.table);
}

void DamagedTables::follow(const DdlChange& change) {
  using enum DdlChange::Kind;
  if (change.kind == kTableAlter && change.name != change.new_name) {
    for (Entry& entry : entries_) {
      if (entry.table == change.name) entry = {change.new_name, entry.damage, entry.is_due};
    }
    // A snapshot goes with its table, unless another takes that name. Then it starts over.
    if (last_read_ == change.name) last_read_ = change.new_name;
    has_changed_ |= !entries_.empty();
  }
  has_changed_ |= is_being_read(change.new_name);
  has_changed_ |= std::erase_if(entries_, [&](const Entry& entry) {
                    return (change.kind == kTableDrop && entry.table == change.name) ||
                           (change.kind == kDatabaseDrop && entry.table.database == change.name.database) ||
                           !config_.captures(entry.table);
                  }) > 0;
}

void DamagedTables::save(std::vector<TargetStatement>& metadata_writes) {
  if (!std::exchange(has_changed_, false) || !config_.has_source) return;
  nlohmann::json state = {
      {"last_read", last_read_}, {"was_complete", was_complete_}, {"tables", nlohmann::json::array()}};
  for (const Entry& entry : entries_)
    state["tables"].push_back({{"table", entry.table}, {"damage", entry.damage}, {"due", entry.is_due}});
  constexpr bool kOnlyAscii = true;
  metadata_writes.push_back(copy_.metadata().upsert(
      name_, state.dump(-1, ' ', kOnlyAscii, nlohmann::json::error_handler_t::replace)));
}

}  // namespace rowcast::sql
