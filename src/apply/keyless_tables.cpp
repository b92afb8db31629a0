#include "keyless_tables.h"

#include <fmt/format.h>

#include <sstream>

#include "canonical.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/input/mixed_hash.h"
#include "rowcast/row/byte_text.h"

namespace rowcast {
namespace {

// A producer repeats only what came after its last checkpoint, which is at most a fraction of a second's
// rows.
constexpr std::uint64_t kWindowPages = 512;
// In the log, this bit of a row's hash says that it was taken.
constexpr std::uint64_t kTakenBit = 1;

// A row's hash is the sum of these, so the order of columns does not count, and a NULL is as no column.
std::uint64_t hash_of_value(const Column& target, std::string_view text) {
  // A decimal of any length is given with an exponent, and read back without.
  if (target.type == ColumnType::kDecimal && !target.length) {
    std::string digits(text.substr(0, text.find_first_of("eE")));
    std::erase_if(digits, [](char c) { return c < '1' || c > '9'; });
    return mixed(mixed(mixed(0, target.name), digits), canonical_text(sql::Value::Kind::kReal, text)) &
           ~kTakenBit;
  }
  return mixed(mixed(0, target.name), canonical_text(stored_kind(target, target), text)) & ~kTakenBit;
}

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
  State state{HashLog(copy_.book(), "unmatched:" + entry_of(name))};
  std::istringstream(copy_.book().read(entry_of(name))) >> state.times_emptied >> state.is_marked >>
      state.snapshot_rows >> state.snapshot_time;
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
    Window made{HashLog(copy_.book(), fmt::format("applied:{}:{}", config_.client_id, stream), kWindowPages)};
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

bool KeylessTables::admits(const ParsedChange& change, std::string_view stream) {
  // No message says that a snapshot was given up, and in some layouts none says that it is complete.
  constexpr std::int64_t kMarkedPauseSeconds = 24 * 3600;
  constexpr std::int64_t kUnmarkedPauseSeconds = 60;
  State& state = state_of(change.table);
  if (state.snapshot_rows > 0 &&
      change.time > state.snapshot_time + (state.is_marked ? kMarkedPauseSeconds : kUnmarkedPauseSeconds))
    state.end_snapshot();
  const RowMap& row = change.row;
  if (row.snapshot != SnapshotMark::kNone) return admits_snapshot_row(change, stream, state);
  if (change.identity && !is_new(stream, change.table, change.identity())) return false;
  if (state.snapshot_rows == 0) return true;
  if (row.kind != RowKind::kInsert) state.take(hash_of_row(*change.plan, row.before, {}));
  if (row.kind != RowKind::kDelete) state.add(hash_of_row(*change.plan, row.after, row.before));
  return true;
}

bool KeylessTables::admits_snapshot_row(const ParsedChange& change, std::string_view stream, State& state) {
  if (change.row.snapshot == SnapshotMark::kFirstOfTable) state.end_snapshot();
  if (state.snapshot_rows++ == 0) list_rows(*change.plan->table, state);
  state.snapshot_time = change.time;
  state.has_changed = true;
  const std::uint64_t row = hash_of_row(*change.plan, change.row.after, {});
  const bool is_there = state.take(row);
  // If the very same message comes again, later changes may have moved its row on.
  const bool is_repeat =
      change.time > 0 && !is_new(stream, change.table, mixed(mixed(row, change.time), state.snapshot_rows));
  if (change.row.snapshot == SnapshotMark::kLastOfTable) state.end_snapshot();
  return !is_there && !is_repeat;
}

void KeylessTables::list_rows(const Table& source, State& state) {
  const auto target = copy_.find(source.name);
  const sql::Dialect& dialect = copy_.session().dialect();
  std::vector<const Column*> columns;
  std::vector<std::string> expressions;
  for (const Column& column : target->shape.columns) {
    const bool fills_itself = column.auto_increment || column.default_kind > DefaultKind::kNull;
    const bool is_sent = std::ranges::any_of(source.columns, [&](const Column& each) {
      return equals_ignoring_case(dialect.column_name(each.name), column.name);
    });
    if (column.generated || (fills_itself && !is_sent) || config_.excludes_column(source.name, column.name))
      continue;
    columns.push_back(&column);
    expressions.push_back(fmt::format("{} AS rowcast_{}", dialect.readable(column), columns.size()));
  }
  // Without transactions the table is a log, in which a marked row cancels an earlier one.
  const bool is_log = !copy_.session().traits().has_transactions;
  expressions.emplace_back(is_log ? sql::kDeletedColumn : "0");
  copy_.send();
  for (const auto& texts : copy_.session().idle().query(fmt::format(
           "SELECT {} FROM {}{}", fmt::join(expressions, ", "), dialect.qualified(target->shape.name),
           is_log ? fmt::format(" FINAL ORDER BY {}", sql::kVersionColumn) : ""))) {
    std::uint64_t row = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::optional<std::string>& text = texts[i];
      if (text)
        row += hash_of_value(*columns[i], is_binary_type(columns[i]->type) ? decode_hex(*text) : *text);
    }
    texts.back() == "1" ? void(state.take(row)) : state.add(row);
  }
}

std::uint64_t KeylessTables::hash_of_row(const Plan& plan, std::span<const Cell> image,
                                         std::span<const Cell> fallback) {
  const auto target = copy_.find(plan.table->name);
  const sql::Dialect& dialect = copy_.session().dialect();
  std::uint64_t row = 0;
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const Cell* const cell = cell_in(image, fallback, i);
    const sql::CopiedColumn copied =
        sql::copied_column(config_, dialect, plan.table->name, plan.table->columns[i], target->shape);
    if (cell == nullptr || copied.form != sql::CopiedColumn::Form::kAsItIs || copied.target->generated)
      continue;
    const sql::Value value = dialect.stored(plan.columns[i], *cell, *copied.target, scratch_);
    if (value.kind != sql::Value::Kind::kNull) row += hash_of_value(*copied.target, value.text);
  }
  return row;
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
        "it had "
        "none, rowcast verify --repair removes them.",
        name.quoted());
  }
  state.end_snapshot();
}

void KeylessTables::end_unmarked_snapshots() {
  for (auto& entry : states_) {
    if (!entry.second.is_marked) entry.second.end_snapshot();
  }
}

void KeylessTables::note_emptied(const TableName& name) {
  State& state = state_of(name);
  ++state.times_emptied;
  state.unmatched = {};
  state.log.clear();
  state.has_changed = true;
}

void KeylessTables::save(std::vector<sql::Statement>& statements) {
  for (auto& entry : windows_) entry.second.log.save(statements);
  for (auto& [name, state] : states_) {
    state.log.save(statements);
    if (!std::exchange(state.has_changed, false)) continue;
    statements.push_back(
        copy_.book().note(entry_of(name), fmt::format("{} {:d} {} {}", state.times_emptied, state.is_marked,
                                                      state.snapshot_rows, state.snapshot_time)));
  }
}

}  // namespace rowcast
