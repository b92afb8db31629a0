#include "kept_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "kept_columns.h"
#include "kept_row_writer.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

constexpr std::string_view kOfWholeTable = " whole";

std::string snapshot_entry(const TableName& target_name) { return "snapshot:" + target_name.quoted(); }

std::int64_t snapshot_number(std::string_view snapshot) {
  return parse_integer<std::int64_t>(snapshot.substr(0, snapshot.find(' '))).value_or(0);
}

std::size_t bytes_of(const RowValues& values) {
  std::size_t bytes = 0;
  for (const auto& value : values) bytes += sizeof(value) + (value ? value->text.size() : 0);
  return bytes;
}

// Returns an expression for a moment's time, or for the row's last one if that is later.
std::string time_after(const std::string& column, const std::string& time) {
  return fmt::format("CASE WHEN {0} > {1} THEN {0} ELSE {1} END", column, time);
}

}  // namespace

KeptTables::Entry& KeptTables::entry_for(const TargetTable& table) {
  Entry& entry = entries_[table.rows_name()];
  if (entry.table && entry.table->stored_shape == table.stored_shape) return entry;
  if (!entry.waiting.empty()) send();
  entry.versions.reset();
  entry.table = std::make_shared<const TargetTable>(table);
  return entry;
}

KeptTable& KeptTables::versions_of(Entry& entry) {
  if (entry.versions) return *entry.versions;
  return entry.versions.emplace(session_, statements_, entry.table,
                                snapshot_number(snapshot_of(entry.table->rows_name())), config_.batch_bytes);
}

std::unique_ptr<RowWriter> KeptTables::make_row_writer(const RowWriterSetup& setup) {
  return std::make_unique<KeptRowWriter>(
      session_.dialect(), setup, [this, &entry = entry_for(*setup.target)](KeptChange change) {
        if (entry.waiting.empty()) busy_.push_back(&entry);
        bytes_ += sizeof(change) + bytes_of(change.before) + bytes_of(change.after);
        entry.waiting.push_back(std::move(change));
      });
}

void KeptTables::send() {
  for (Entry* const entry : busy_) {
    std::vector<KeptChange> changes = std::exchange(entry->waiting, {});
    versions_of(*entry).write(changes);
  }
  busy_.clear();
  bytes_ = 0;
}

void KeptTables::discard() {
  for (auto& [name, entry] : entries_) {
    entry.versions.reset();
    entry.waiting.clear();
  }
  busy_.clear();
  bytes_ = 0;
}

KeptTable* KeptTables::before_statement(const TargetTable& table, Moment moment) {
  send();
  KeptTable& versions = versions_of(entry_for(table));
  versions.forget_rows();
  return moment.version < versions.last_written() ? nullptr : &versions;
}

void KeptTables::run(const TargetTable& table, std::vector<std::string> statements) {
  std::vector<TargetStatement> all;
  for (std::string& text : statements) all.push_back({std::move(text), table.shape.name});
  session_.submit(std::move(all));
}

void KeptTables::delete_rows(const TargetTable& table, const std::string& condition, Moment moment) {
  if (before_statement(table, moment) != nullptr) run(table, closing(table, condition, moment));
}

std::vector<std::string> KeptTables::closing(const TargetTable& table, const std::string& condition,
                                             Moment moment) {
  const VersionStore& store = versions_of(entry_for(table)).store();
  const Dialect& dialect = session_.dialect();
  const std::string time = store.time_expression(moment.microseconds);
  const std::string changed_at = dialect.quote(kChangedAtColumn);
  std::vector<Assignment> assignments;
  if (table.keep == Keep::kHistory) {
    assignments.push_back({dialect.quote(kValidToColumn), time_after(dialect.quote(kValidFromColumn), time)});
  } else {
    assignments.push_back({dialect.quote(kDeletedMark), store.mark(RowMark::kDeleted)});
    assignments.push_back({changed_at, time_after(changed_at, time)});
  }
  return statements_.update_where(table.stored_shape, assignments,
                                  fmt::format("{} AND ({})", is_current(dialect, table.keep), condition),
                                  moment.version);
}

void KeptTables::update_rows(const TargetTable& table, std::span<const Assignment> assignments,
                             const std::string& condition, Moment moment) {
  KeptTable* const versions = before_statement(table, moment);
  if (versions == nullptr) return;
  const Dialect& dialect = session_.dialect();
  if (std::ranges::any_of(table.shape.row_key(), [&](std::size_t column) {
        return std::ranges::count(assignments, dialect.quote(table.shape.columns[column].name),
                                  &Assignment::column) > 0;
      }))
    return move_rows(*versions, assignments, condition, moment);

  const std::string rows = fmt::format("{} AND ({})", is_current(dialect, table.keep), condition);
  const std::string from = dialect.quote(table.keep == Keep::kHistory ? kValidFromColumn : kChangedAtColumn);
  const std::string time = time_after(from, versions->store().time_expression(moment.microseconds));
  std::vector<Assignment> all(assignments.begin(), assignments.end());
  all.push_back({from, time});
  if (table.keep == Keep::kHistory) {
    const std::string revision = dialect.quote(kRevisionColumn);
    const Assignment closed[] = {{dialect.quote(kValidToColumn), time},
                                 {dialect.quote(kPastColumn), revision}};
    run(table, {statements_.copy_where(table.stored_shape, closed, rows, moment.version)});
    all.push_back({revision, revision + " + 1"});
  }
  run(table, statements_.update_where(table.stored_shape, all, rows, moment.version));
}

// A new key may have versions already, to which the row's must be joined. So each row becomes an update.
void KeptTables::move_rows(KeptTable& versions, std::span<const Assignment> assignments,
                           const std::string& condition, Moment moment) {
  constexpr std::size_t kPageRows = 20000;
  const Dialect& dialect = session_.dialect();
  const TargetTable& table = versions.table();
  const std::vector<Column>& columns = table.shape.columns;
  std::vector<VersionStore::Selected> selection;
  for (const std::size_t column : table.shape.row_key()) selection.push_back({column});
  const std::size_t key_size = selection.size();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto found = std::ranges::find(assignments, dialect.quote(columns[i].name), &Assignment::column);
    if (found != assignments.end()) selection.push_back({i, found->expression});
  }
  for (std::int64_t last = -1;;) {
    std::vector<RowVersion> page = versions.store().read(
        fmt::format("{0} AND ({1}) AND {2} > {3} ORDER BY {2} LIMIT {4}", is_not_deleted(dialect, table.keep),
                    condition, dialect.quote(kRowColumn), last, kPageRows),
        selection);
    for (std::span<RowVersion> rest = page; !rest.empty();) {
      std::vector<KeptChange> changes;
      for (std::size_t bytes = 0; !rest.empty() && bytes < config_.batch_bytes; rest = rest.subspan(1)) {
        KeptChange& change = changes.emplace_back(KeptChange{
            KeptChange::Kind::kUpdate, moment, RowValues(columns.size()), RowValues(columns.size()), false});
        for (std::size_t i = 0; i < selection.size(); ++i)
          (i < key_size ? change.before : change.after)[selection[i].column] = std::move(rest[0].values[i]);
        bytes += bytes_of(change.before) + bytes_of(change.after);
      }
      versions.write_moves(changes);
    }
    if (page.size() < kPageRows) return;
    last = page.back().row;
  }
}

std::string KeptTables::snapshot_of(const TableName& target_name) {
  const auto repair = repairs_.find(target_name);
  return repair != repairs_.end() ? repair->second : metadata_.cached(snapshot_entry(target_name));
}

void KeptTables::set_snapshot(const TableName& target_name, const std::string& snapshot) {
  send();
  if (config_.is_verifier) {
    repairs_[target_name] = snapshot;
  } else if (snapshot != snapshot_of(target_name)) {
    session_.submit({metadata_.upsert(snapshot_entry(target_name), snapshot)});
  }
  if (const auto found = entries_.find(target_name); found != entries_.end() && found->second.versions)
    found->second.versions->set_snapshot(snapshot_number(snapshot));
}

void KeptTables::start_snapshot(const TargetTable& table, SnapshotExtent extent) {
  set_snapshot(table.rows_name(), fmt::format("{}{}", clock_microseconds(),
                                              extent == SnapshotExtent::kWholeTable ? kOfWholeTable : ""));
}

void KeptTables::finish_snapshot(const TargetTable& table, Moment moment) {
  if (const std::string snapshot = snapshot_of(table.rows_name()); snapshot.ends_with(kOfWholeTable)) {
    delete_rows(table,
                table.within(fmt::format("{} <> {}", session_.dialect().quote(kSnapshotColumn),
                                         snapshot_number(snapshot))),
                moment);
  }
  set_snapshot(table.rows_name(), "");
}

void KeptTables::follow(const TableName& from, const TableName& to) {
  for (const TableName& name : {from, to}) {
    if (const auto found = entries_.find(name); found != entries_.end()) found->second.versions.reset();
  }
  // A snapshot goes on under its table's new name.
  if (const std::string snapshot = from == to ? "" : snapshot_of(from); !snapshot.empty()) {
    set_snapshot(to, snapshot);
    set_snapshot(from, "");
  }
}

}  // namespace rowcast::sql
