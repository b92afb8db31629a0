#include "keyless_tables.h"

#include <fmt/format.h>

#include <sstream>

#include "rowcast/base/log.h"
#include "rowcast/input/mixed_hash.h"

namespace rowcast {
namespace {

// A producer repeats only what came after its last checkpoint, which is at most a fraction of a second's
// rows.
constexpr std::uint64_t kWindowPages = 512;
// In the log, this bit of a row's hash says that it was taken.
constexpr std::uint64_t kTakenBit = 1;

}  // namespace

void KeylessTables::State::add(std::uint64_t row) {
  ++unmatched[row];
  log.append(row);
}

bool KeylessTables::State::take(std::uint64_t row) {
  const auto found = unmatched.find(row);
  if (found == unmatched.end()) return false;
  if (--found->second == 0) unmatched.erase(found);
  log.append(row | kTakenBit);
  return true;
}

void KeylessTables::State::end_snapshot() {
  has_changed |= snapshot_rows > 0 || is_marked;
  snapshot_rows = 0;
  is_marked = false;
  unmatched = {};
  log.clear();
}

std::string KeylessTables::entry_of(const TableName& name) const {
  return fmt::format("keyless:{}:{}", config_.client_id, name.quoted());
}

KeylessTables::State& KeylessTables::state_of(const TableName& name) {
  if (const auto known = states_.find(name); known != states_.end()) return known->second;
  State state{HashLog(copy_.metadata(), "unmatched:" + entry_of(name))};
  std::istringstream(copy_.metadata().read(entry_of(name))) >> state.times_emptied >> state.first_columns >>
      state.is_marked >> state.snapshot_rows >> state.snapshot_time >> state.compared;
  for (const std::uint64_t row : state.log.load()) {
    std::uint64_t& count = state.unmatched[row & ~kTakenBit];
    if ((row & kTakenBit) == 0) {
      ++count;
    } else if (count-- <= 1) {
      state.unmatched.erase(row & ~kTakenBit);
    }
  }
  return states_.emplace(name, std::move(state)).first->second;
}

bool KeylessTables::is_new(std::string_view stream, const TableName& name, std::uint64_t identity) {
  auto found = windows_.find(stream);
  if (found == windows_.end()) {
    Window made{
        HashLog(copy_.metadata(), fmt::format("applied:{}:{}", config_.client_id, stream), kWindowPages)};
    std::ranges::copy(made.log.load(), std::back_inserter(made.in_order));
    made.all.insert(made.in_order.begin(), made.in_order.end());
    found = windows_.emplace(stream, std::move(made)).first;
  }
  Window& window = found->second;
  const std::uint64_t hash =
      mixed(mixed(mixed(identity, name.database), name.table), state_of(name).times_emptied);
  if (!window.all.insert(hash).second) return false;
  window.log.append(hash);
  window.in_order.push_back(hash);
  if (window.in_order.size() > kWindowPages * HashLog::kPageHashes) {
    window.all.erase(window.in_order.front());
    window.in_order.pop_front();
  }
  return true;
}

std::optional<KeylessTables::Admitted> KeylessTables::admit(const ParsedChange& change,
                                                            std::string_view stream, std::uint64_t version) {
  // No message says that a snapshot was given up, and in some formats none says that it is complete.
  constexpr std::int64_t kMarkedPauseSeconds = 24 * 3600;
  constexpr std::int64_t kUnmarkedPauseSeconds = 60;
  State& state = state_of(change.table);
  if (state.snapshot_rows > 0 &&
      change.time > state.snapshot_time + (state.is_marked ? kMarkedPauseSeconds : kUnmarkedPauseSeconds))
    state.end_snapshot();
  const Plan& plan = *change.plan;
  if (state.first_columns == 0) {
    // Only the message's columns count, because where DDL commits, a batch may be applied again after its
    // new columns were added.
    state.first_columns = rows_.sent_columns(plan).rfind('1') + 1;
    state.has_changed = true;
  }
  const bool is_log = config_.keep == sql::Keep::kCurrent && !rows_.dialect().kind().log_order_column.empty();
  if (is_log && !state.census) state.census.emplace(rows_);
  if (state.census) state.census->begin_change(change.plan, version);
  std::optional<RowMap> row = change.row.snapshot != SnapshotMark::kNone
                                  ? admit_snapshot_row(change, stream, version, state)
                                  : admit_change(change, stream, state);
  if (!row) return std::nullopt;
  if (!state.census) return Admitted{*row};
  const bool cancels = row->kind != RowKind::kInsert && state.census->has(row->before);
  if (row->kind == RowKind::kDelete && !cancels) return std::nullopt;
  if (!cancels) row->kind = RowKind::kInsert;
  // This may count the table anew, which would undo a removal that is not written yet.
  const std::uint64_t times = row->kind == RowKind::kDelete ? 1 : state.census->add(row->after, row->before);
  if (cancels) state.census->remove(row->before);
  return Admitted{*row, times};
}

std::optional<RowMap> KeylessTables::admit_change(const ParsedChange& change, std::string_view stream,
                                                  State& state) {
  const Plan& plan = *change.plan;
  if (change.identity && !is_new(stream, change.table, change.identity())) return std::nullopt;
  RowMap row = change.row;
  if (row.kind != RowKind::kInsert) row.before = as_in_copy(plan, row.before, state);
  // A server that logs cascades may do so after the parent's change, which has been followed by then.
  if (state.has_cascade && row.kind == RowKind::kUpdate && !has_row(plan, row.before, state) &&
      has_row(plan, row.after, state))
    return std::nullopt;
  if (state.snapshot_rows == 0) return row;
  if (row.kind != RowKind::kInsert) state.take(rows_.hash_of(plan, row.before, {}, state.compared));
  if (row.kind != RowKind::kDelete) state.add(rows_.hash_of(plan, row.after, row.before, state.compared));
  return row;
}

bool KeylessTables::has_row(const Plan& plan, std::span<const Cell> image, State& state) {
  return state.census ? state.census->has(image) : rows_.has(plan, image);
}

std::span<const Cell> KeylessTables::as_in_copy(const Plan& plan, std::span<const Cell> image, State& state) {
  const auto has = [&](std::span<const Cell> row) { return has_row(plan, row, state); };
  std::size_t width = rows_.width(plan);
  if (width <= state.first_columns || rows_.narrowed(plan, image, state.first_columns).empty() || has(image))
    return image;
  while (width-- > state.first_columns) {
    if (const auto older = rows_.narrowed(plan, image, width); !older.empty() && has(older)) return older;
  }
  return image;
}

std::optional<RowMap> KeylessTables::admit_snapshot_row(const ParsedChange& change, std::string_view stream,
                                                        std::uint64_t version, State& state) {
  const Plan& plan = *change.plan;
  RowMap row = change.row;
  if (row.snapshot == SnapshotMark::kFirstOfTable) state.end_snapshot();
  if (state.snapshot_rows++ == 0) {
    state.compared = rows_.sent_columns(plan);
    const KeylessRows::Hashes present = rows_.list(plan, state.compared, version);
    for (const std::uint64_t each : present.rows) state.add(each);
    for (const std::uint64_t each : present.cancels) state.take(each);
  }
  state.snapshot_time = change.time;
  state.has_changed = true;
  const std::uint64_t hash = rows_.hash_of(plan, row.after, {}, state.compared);
  // If the very same message comes again, later changes may have moved its row on.
  const bool is_repeat =
      change.time > 0 && !is_new(stream, change.table, mixed(mixed(hash, change.time), state.snapshot_rows));
  const bool is_needed = !state.take(hash) && !is_repeat;
  for (std::size_t width = rows_.width(plan);
       is_needed && row.before.empty() && width-- > state.first_columns;) {
    const auto older = rows_.narrowed(plan, row.after, width);
    if (older.empty() || !state.take(rows_.hash_of(plan, older, {}, state.compared))) continue;
    row.kind = RowKind::kUpdate;
    row.before = older;
  }
  if (row.snapshot == SnapshotMark::kLastOfTable) state.end_snapshot();
  return is_needed ? std::optional(row) : std::nullopt;
}

void KeylessTables::on_altered(const TableName& name) {
  State& state = state_of(name);
  state.has_changed |= std::exchange(state.first_columns, 0) != 0;
  // A running snapshot's hashes cover the earlier columns, so its matching starts again.
  const bool is_marked = state.is_marked;
  state.end_snapshot();
  state.is_marked = is_marked;
}

void KeylessTables::start_snapshot(const TableName& name) {
  State& state = state_of(name);
  state.end_snapshot();
  state.is_marked = state.has_changed = true;
}

void KeylessTables::end_snapshot(const TableName& name) {
  State& state = state_of(name);
  if (!state.unmatched.empty()) {
    log::info(
        "The copy of {} keeps rows that its snapshot did not bring, since that may have had a condition. If "
        "it had none, rowcast verify --repair removes them.",
        name.quoted());
  }
  state.end_snapshot();
}

void KeylessTables::end_unmarked_snapshots() {
  for (auto& entry : states_) {
    if (!entry.second.is_marked) entry.second.end_snapshot();
  }
}

void KeylessTables::on_emptied(const TableName& name) {
  ++state_of(name).times_emptied;
  forget_rows(name);
}

void KeylessTables::forget_rows(const TableName& name) {
  State& state = state_of(name);
  state.census.reset();
  state.first_columns = 0;
  state.unmatched = {};
  state.log.clear();
  state.has_changed = true;
}

void KeylessTables::on_cascade(const TableName& name) {
  State& state = state_of(name);
  state.census.reset();
  state.has_cascade = true;
}

void KeylessTables::save(std::vector<sql::TargetStatement>& statements) {
  for (auto& entry : windows_) entry.second.log.save(statements);
  for (auto& [name, state] : states_) {
    state.log.save(statements);
    state.has_cascade = false;
    if (state.census) state.census->on_commit();
    if (!std::exchange(state.has_changed, false)) continue;
    statements.push_back(copy_.metadata().upsert(
        entry_of(name),
        fmt::format("{} {} {:d} {} {} {}", state.times_emptied, state.first_columns, state.is_marked,
                    state.snapshot_rows, state.snapshot_time, state.compared)));
  }
}

}  // namespace rowcast
