#include "filled_tables.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/quoted_name.h"
#include "rowcast/state/checkpoint.h"

namespace rowcast::sql {

// Under other column rules the copy holds other rows, and under another name they are elsewhere.
std::string FilledTables::rules_of(const TableName& source) const {
  const TableNames& names = config_.transforms.names();
  return config_.filter->column_rules_of(source) +
         (names.covers(source) ? (names.is_shard(source) ? " into " : " as ") + names.of(source).quoted()
                               : "");
}

std::string FilledTables::record_of(Stage stage, const TableName& source) const {
  return (stage == Stage::kFilled    ? "filled "
          : stage == Stage::kFilling ? "filling "
                                     : "adopted ") +
         rules_of(source);
}

void FilledTables::load() {
  for (auto& [entry, record] : metadata_.read_all("filled:")) {
    if (!entry.starts_with(prefix_ + '`')) continue;
    std::string_view name = std::string_view(entry).substr(prefix_.size());
    records_[take_quoted_table_name(name, "")] = std::move(record);
  }
}

void FilledTables::start(const std::string& stored_checkpoint) {
  has_started_ = true;
  load();
  std::vector<TargetStatement> statements;
  const bool has_kept_records = !metadata_.read(prefix_).empty();
  if (!has_kept_records && !stored_checkpoint.empty()) adopt(stored_checkpoint);
  std::vector<TableName> outdated = find_dropped();
  for (const auto& [source, record] : records_) {
    const bool has_same_rules = record.substr(record.find(' ') + 1) == rules_of(source);
    if (stored_checkpoint.empty() || !config_.captures(source) || !has_same_rules) outdated.push_back(source);
  }
  for (const TableName& source : outdated) set(source, "");
  save(statements);
  if (!has_kept_records) statements.push_back(metadata_.upsert(prefix_, "recorded"));
  if (!statements.empty()) session_.commit(std::move(statements)).get();
}

// A copy from before there were records has the tables that its initial snapshot has passed, unless they
// joined the filter later. It may have kept rows that have left a column rule.
void FilledTables::adopt(const std::string& stored_checkpoint) {
  const SnapshotProgress progress = deserialize_checkpoint(stored_checkpoint).snapshot;
  if (!progress.initial_has_rows) return;
  for (const auto& entry : tables_.owners().by_source()) {
    const TableName& source = entry.first;
    if (entry.second.is_dropped || config_.transforms.names().covers(source)) continue;
    if ((progress.initial_after && source > *progress.initial_after) ||
        !config_.filter->column_rules_of(source).empty())
      continue;
    const bool is_under_way = std::ranges::any_of(
        progress.jobs, [&](const SnapshotJob& job) { return job.table == source && job.request == 0; });
    set(source, record_of(is_under_way ? Stage::kFilling : Stage::kAdopted, source));
  }
}

bool FilledTables::is_filled(const TableName& source) const {
  const auto found = records_.find(source);
  return found != records_.end() && !found->second.starts_with("filling");
}

bool FilledTables::confirm(const Table& source) {
  // A record that is yet to be stored is of a table or a snapshot that has only just begun.
  if (!records_.contains(source.name) || unsaved_.contains(source.name)) return true;
  const auto target = tables_.find(source.name);
  const auto is_missing = [&](const Column& column) {
    return copied_column(config_, session_.dialect(), source.name, column, target->shape).form ==
           CopiedColumn::Form::kMissing;
  };
  if (target && std::ranges::none_of(source.columns, is_missing)) return true;
  log::info("The copy lacks {}{}.", target ? "a column of " : "the table ", source.name.quoted());
  erase_at_once(source.name);
  return false;
}

CopyInventory::Filling FilledTables::filling_of(const Table& source) {
  using enum CopyInventory::Filling;
  if (!is_filled(source.name) || !confirm(source)) return kLacking;
  return records_.at(source.name) == record_of(Stage::kAdopted, source.name) ? kUnknown : kComplete;
}

bool FilledTables::confirm_by_count(const TableName& source, std::uint64_t source_rows) {
  const auto target = is_filled(source) ? tables_.find(source) : nullptr;
  if (!target) return false;
  // In an append-only log, a row that cancels another counts against it.
  const Rows counts =
      session_.idle().query(fmt::format("SELECT count(*) - 2 * sum({}) FROM {}", session_.kind().cancel_mark,
                                        session_.dialect().current_rows(*target)));
  const std::int64_t rows =
      counts.empty() ? 0 : parse_integer<std::int64_t>(counts[0][0].value_or("")).value_or(0);
  if (std::cmp_less(rows, source_rows)) return false;
  set(source, record_of(Stage::kFilled, source));
  return true;
}

void FilledTables::start_snapshot(const Table& source) {
  // A bootstrap may read a table whose changes the filter leaves out.
  if (!has_started_ || !config_.captures(source.name)) return;
  confirm(source);
  set(source.name, record_of(Stage::kFilling, source.name));
}

void FilledTables::finish_snapshot(const TableName& source) {
  const auto found = records_.find(source);
  if (found != records_.end() && found->second == record_of(Stage::kFilling, source))
    set(source, record_of(Stage::kFilled, source));
}

bool FilledTables::follow(const DdlChange& change) {
  using enum DdlChange::Kind;
  if (!has_started_) return true;
  for (const auto& table : change.dropped) set(table->name, "");
  if (change.kind == kTableDrop) set(change.name, "");
  // All rows of a new table come through the stream.
  if (change.kind == kTableCreate && config_.follows_ddl && change.after && !change.after->sequence)
    set(change.name, record_of(Stage::kFilled, change.name));
  if (change.kind != kTableAlter) return true;

  const Filter& filter = *config_.filter;
  const bool keeps_rules = filter.column_rules_of(change.name) == filter.column_rules_of(change.new_name) &&
                           filter.hides_rows_of(change.name, change.before.get()) ==
                               filter.hides_rows_of(change.new_name, change.after.get());
  const bool is_captured = config_.captures(change.new_name);
  if (change.name != change.new_name || !keeps_rules) {
    const auto found = records_.find(change.name);
    const TableNames& names = config_.transforms.names();
    const bool moves = found != records_.end() && keeps_rules && is_captured && config_.follows_ddl &&
                       !names.is_shard(change.name) && !names.is_shard(change.new_name);
    std::string record =
        moves ? found->second.substr(0, found->second.find(' ') + 1) + rules_of(change.new_name) : "";
    set(change.name, "");
    set(change.new_name, std::move(record));
  }
  return keeps_rules || !is_captured;
}

std::vector<TableName> FilledTables::find_dropped() {
  if (records_.empty()) return {};
  std::set<TableName> listed;
  for (const auto& row : session_.idle().query(std::string(session_.kind().list_tables)))
    listed.insert(TableName{row[0].value_or(""), row[1].value_or("")});
  std::vector<TableName> dropped;
  for (const auto& [source, record] : records_) {
    // The target may list a name in another letter case.
    const TableName target_name = tables_.name_of(source);
    if (!listed.contains(target_name) && !session_.idle().describe(target_name)) dropped.push_back(source);
  }
  return dropped;
}

std::vector<TableName> FilledTables::forget_dropped() {
  std::vector<TableName> dropped = find_dropped();
  for (const TableName& source : dropped) {
    log::info("The copy lacks the table {}.", source.quoted());
    erase_at_once(source);
  }
  if (!dropped.empty()) tables_.forget();
  return dropped;
}

bool FilledTables::has_lost_table() {
  load();
  return !find_dropped().empty();
}

std::vector<TableName> FilledTables::recorded_tables() {
  load();
  std::vector<TableName> names;
  for (const auto& entry : records_) names.push_back(entry.first);
  return names;
}

void FilledTables::set(const TableName& source, std::string record) {
  if (!record.empty()) {
    records_[source] = std::move(record);
  } else if (records_.erase(source) == 0) {
    return;
  }
  unsaved_.insert(source);
}

// Where DDL commits by itself, a crash must not leave the new, empty table with the record of the old one.
void FilledTables::erase_at_once(const TableName& source) {
  records_.erase(source);
  unsaved_.erase(source);
  session_.run_beside(metadata_.upsert(prefix_ + source.quoted(), ""));
}

void FilledTables::save(std::vector<TargetStatement>& statements) {
  for (const TableName& source : std::exchange(unsaved_, {})) {
    const auto found = records_.find(source);
    statements.push_back(
        metadata_.upsert(prefix_ + source.quoted(), found == records_.end() ? "" : found->second));
  }
}

}  // namespace rowcast::sql
