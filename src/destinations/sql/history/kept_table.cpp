#include "kept_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "kept_columns.h"
#include "rowcast/input/mixed_hash.h"

namespace rowcast::sql {
namespace {

constexpr std::size_t kFirstGroupSize = 32;
constexpr std::size_t kLargestGroupSize = 2000;

const std::optional<OwnedValue>& value_in(const RowValues& values, const RowValues& fallback,
                                          std::size_t column) {
  return fallback.empty() || (!values.empty() && values[column]) ? values[column] : fallback[column];
}

RowValues overlaid(RowValues values, const RowValues& fallback) {
  for (std::size_t i = 0; i < fallback.size(); ++i) {
    if (!values[i]) values[i] = fallback[i];
  }
  return values;
}

// An update may touch only columns that the copy does not have.
bool changes_nothing(const KeptChange& change) {
  for (std::size_t i = 0; i < change.after.size(); ++i) {
    if (change.after[i] && change.after[i] != change.before[i]) return false;
  }
  return true;
}

bool adds_row(const KeptChange& change) { return change.before.empty(); }

// Other processes may write the table too, and have no counter in common with this one.
std::int64_t random_row_number() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(1, INT64_MAX / 2)(device);
}

}  // namespace

KeptTable::KeptTable(TargetSession& session, const RowStatements& statements,
                     std::shared_ptr<const TargetTable> table, std::int64_t snapshot, std::size_t most_bytes)
    : session_(session),
      table_(std::move(table)),
      store_(session, statements, table_),
      key_(table_->shape.row_key()),
      snapshot_(snapshot),
      most_bytes_(most_bytes),
      group_size_(kFirstGroupSize),
      next_number_(random_row_number()) {}

std::uint64_t KeptTable::last_written() {
  if (!last_written_) last_written_ = session_.idle().highest_version(*table_);
  return *last_written_;
}

void KeptTable::set_snapshot(std::int64_t number) {
  snapshot_ = number;
  census_.reset();
}

void KeptTable::write(std::span<KeptChange> changes) {
  const std::uint64_t written = last_written();
  // Each statement holds a run of changes whole, so the highest version shows how far they have come. The
  // change of that very version may be yet to come, if its cascade has come first.
  const auto is_written = [&](const KeptChange& change) {
    return written > 0 && change.moment.version < written + (key_.empty() ? 1 : 0);
  };
  changes = changes.first(std::remove_if(changes.begin(), changes.end(), is_written) - changes.begin());
  if (key_.empty()) take_census(changes);
  write_in_groups(changes, written);
}

void KeptTable::write_moves(std::span<KeptChange> changes) { write_in_groups(changes, 0); }

void KeptTable::write_in_groups(std::span<KeptChange> changes, std::uint64_t last_written) {
  bool has_defaults = false;
  for (std::size_t i = 0; !changes.empty() && i < table_->shape.columns.size(); ++i)
    has_defaults |= store_.needs_default(i) && !value_in(changes[0].after, changes[0].before, i);
  // New rows then have fewer columns than the others, and cannot share their statement.
  const bool parts_kinds = has_defaults && session_.kind().transactions.begin.empty();
  while (!changes.empty()) {
    const std::span<KeptChange> group = changes.first(std::min(group_size_, changes.size()));
    changes = changes.subspan(group.size());
    const std::size_t bytes_before = store_.bytes();
    std::vector<std::int64_t> candidates;
    if (key_.empty()) {
      candidates = read_candidates(group);
    } else {
      read_keys(group);
    }
    // A small change can be to a large row, so the size of the rows just read sets that of the next group.
    const std::size_t row_bytes = 1 + (store_.bytes() - bytes_before) / group.size();
    group_size_ =
        std::clamp<std::size_t>(std::min(most_bytes_ / row_bytes, 4 * group_size_), 1, kLargestGroupSize);
    for (std::size_t i = 0; i < group.size(); ++i) {
      if (parts_kinds && i > 0 && adds_row(group[i]) != adds_row(group[i - 1])) send();
      key_.empty() ? apply_keyless(group[i], candidates[i]) : apply_keyed(group[i], last_written);
    }
    if (!changes.empty() && store_.bytes() < most_bytes_ && !parts_kinds) continue;
    send();
    by_key_.clear();
    by_number_.clear();
  }
}

void KeptTable::send() {
  const auto put = [&](Latest& latest) {
    if (std::exchange(latest.has_changed, false)) store_.put(latest.version, VersionStore::Place::kLatest);
  };
  for (auto& entry : by_key_) put(entry.second);
  for (auto& entry : by_number_) put(entry.second);
  store_.send();
}

std::string KeptTable::identity_of(const RowValues& values, const RowValues& fallback) const {
  std::string identity;
  for (const std::size_t column : key_) {
    const std::string text =
        store_.comparable(value_in(values, fallback, column).value_or(OwnedValue{}), column);
    identity += fmt::format("{}:{}", text.size(), text);
  }
  return identity;
}

void KeptTable::read_keys(std::span<const KeptChange> changes) {
  constexpr std::size_t kMostConditions = 200;
  constexpr std::size_t kMostBytes = std::size_t{128} << 10;
  const Dialect& dialect = session_.dialect();
  const std::vector<Column>& columns = table_->shape.columns;
  const bool as_list =
      key_.size() == 1 && (dialect.kind().takes_reals_in_lists || !is_real(columns[key_[0]].type));
  // A new row's number must differ from those that equal values got under an earlier key.
  std::uint64_t key_hash = 0;
  for (const std::size_t column : key_) key_hash = mixed(key_hash, columns[column].name);
  std::set<std::string> asked;
  std::vector<std::string> items;
  std::size_t bytes = 0;
  const auto read = [&] {
    for (RowVersion& version : store_.read(
             as_list ? fmt::format("{} IN ({})", dialect.exact(columns[key_[0]]), fmt::join(items, ","))
                     : fmt::format("({})", fmt::join(items, " OR ")))) {
      // A collation may give other keys too. Since a change of its key, the table may have one key twice.
      const std::string identity = identity_of(version.values, {});
      if (!asked.contains(identity)) continue;
      RowVersion& known = by_key_[identity].version;
      if (known.values.empty() || version.to.value_or(INT64_MAX) > known.to.value_or(INT64_MAX))
        known = std::move(version);
    }
    items.clear();
    asked.clear();
    bytes = 0;
  };
  const auto ask = [&](const RowValues& values, const RowValues& fallback) {
    std::string identity = identity_of(values, fallback);
    const auto [entry, is_new] = by_key_.try_emplace(identity);
    if (!is_new) return;
    entry->second.version.row = static_cast<std::int64_t>(mixed(key_hash, identity) >> 1);
    asked.insert(std::move(identity));
    KeyValues key;
    for (const std::size_t column : key_) {
      key.columns.push_back(dialect.quote(columns[column].name));
      key.literals.push_back(
          store_.literal_of(values[column] || fallback.empty() ? values : fallback, column));
    }
    bytes += items.emplace_back(as_list ? key.literals[0] : key.condition()).size();
    if (bytes > kMostBytes || (!as_list && items.size() == kMostConditions)) read();
  };
  for (const KeptChange& change : changes) {
    if (!change.before.empty()) ask(change.before, {});
    if (!change.after.empty()) ask(change.after, change.before);
  }
  if (!items.empty()) read();
}

void KeptTable::apply_keyed(KeptChange& change, std::uint64_t last_written) {
  Latest& old = by_key_.at(identity_of(adds_row(change) ? change.after : change.before, {}));
  const bool exists = !old.version.values.empty();
  const bool is_live = exists && !old.version.to;
  if (last_written > 0 && change.moment.version == last_written && old.version.written_by == last_written)
    return;
  if (change.kind == KeptChange::Kind::kDelete) {
    // The row may have gone before a snapshot reached it.
    if (!exists && change.is_complete && table_->keep == Keep::kDeleted)
      begin_version(old, std::move(change.before), change.moment);
    if (!old.version.values.empty()) end_version(old, change.moment);
    return;
  }
  if (is_live && (adds_row(change) || changes_nothing(change)) && has_values(old.version, change.after))
    return confirm(old, change.moment);
  if (!is_live && !change.is_complete) return;
  RowValues values = overlaid(std::move(change.after), change.before);
  if (is_live) values = overlaid(std::move(values), old.version.values);
  Latest& next = adds_row(change) ? old : by_key_.at(identity_of(values, {}));
  if (is_live) {
    end_version(old, change.moment);
    change.moment.microseconds = old.version.to.value_or(0);
  }
  begin_version(next, std::move(values), change.moment);
}

// A search reads all current rows, so beyond a few of them it pays to read those once.
void KeptTable::take_census(std::span<const KeptChange> changes) {
  constexpr std::size_t kMostSearches = 8;
  constexpr std::size_t kPageRows = 5000;
  std::vector<bool> columns = census_ ? census_->columns : std::vector<bool>(table_->shape.columns.size());
  std::size_t searches = 0;
  for (const KeptChange& change : changes) {
    if (snapshot_ != 0 ? change.kind != KeptChange::Kind::kSnapshotRow : adds_row(change)) continue;
    ++searches;
    const RowValues& values = adds_row(change) ? change.after : change.before;
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = columns[i] || values[i];
  }
  if (census_ ? columns == census_->columns : searches <= (snapshot_ != 0 ? 0 : kMostSearches)) return;
  Census& census = census_.emplace(Census{std::move(columns)});
  const Dialect& dialect = session_.dialect();
  for (std::int64_t last = -1, limit = kFirstGroupSize;;) {
    const std::vector<RowVersion> page = store_.read(fmt::format("{0} AND {1} > {2} ORDER BY {1} LIMIT {3}",
                                                                 is_not_deleted(dialect, table_->keep),
                                                                 dialect.quote(kRowColumn), last, limit));
    for (const RowVersion& version : page) {
      if (snapshot_ == 0 || version.snapshot != snapshot_)
        census.rows.emplace(hash_of(version.values, {}), version.row);
    }
    const std::size_t row_bytes = 1 + store_.bytes() / limit;
    store_.send();
    if (std::ssize(page) < limit) return;
    last = page.back().row;
    limit = std::clamp<std::int64_t>(most_bytes_ / row_bytes, 1, kPageRows);
  }
}

std::uint64_t KeptTable::hash_of(const RowValues& values, const RowValues& fallback) const {
  std::uint64_t hash = 0;
  for (std::size_t i = 0; census_ && i < census_->columns.size(); ++i) {
    if (census_->columns[i])
      hash = mixed(hash + 1, store_.comparable(value_in(values, fallback, i).value_or(OwnedValue{}), i));
  }
  return hash;
}

// Returns for each change the number of the row that it is likely to be about, or of its new row.
std::vector<std::int64_t> KeptTable::read_candidates(std::span<const KeptChange> changes) {
  std::vector<std::int64_t> candidates;
  std::vector<std::int64_t> unread;
  for (const KeptChange& change : changes) {
    std::int64_t& number = candidates.emplace_back(next_number_++);
    if (!census_) continue;
    if (snapshot_ != 0 ? change.kind == KeptChange::Kind::kSnapshotRow : !adds_row(change)) {
      const std::uint64_t hash = hash_of(adds_row(change) ? change.after : change.before, {});
      const auto found = census_->rows.lower_bound({hash, 0});
      if (found != census_->rows.end() && found->first == hash) {
        number = found->second;
        census_->rows.erase(found);
        if (!by_number_.contains(number)) unread.push_back(number);
      }
    }
    if (snapshot_ == 0 && !change.after.empty())
      census_->rows.emplace(hash_of(change.after, change.before), number);
  }
  if (unread.empty()) return candidates;
  for (RowVersion& version :
       store_.read(fmt::format("{} IN ({})", session_.dialect().quote(kRowColumn), fmt::join(unread, ","))))
    by_number_[version.row].version = std::move(version);
  return candidates;
}

void KeptTable::apply_keyless(KeptChange& change, std::int64_t candidate) {
  const auto found = by_number_.find(candidate);
  const bool fits = found != by_number_.end() && !found->second.version.to &&
                    has_values(found->second.version, adds_row(change) ? change.after : change.before);
  Latest* old = fits ? &found->second : adds_row(change) ? nullptr : search(change.before);
  if (old != nullptr && !change.after.empty() && (adds_row(change) || changes_nothing(change)))
    return confirm(*old, change.moment);
  if (old != nullptr) end_version(*old, change.moment);
  if (change.kind == KeptChange::Kind::kDelete || (old == nullptr && !change.is_complete)) return;
  RowValues values = overlaid(std::move(change.after), change.before);
  if (old != nullptr)
    return begin_version(*old, overlaid(std::move(values), old->version.values), change.moment);
  const std::int64_t number = found == by_number_.end() ? candidate : next_number_++;
  Latest& added = by_number_[number];
  added.version.row = number;
  begin_version(added, std::move(values), change.moment);
}

// Of equal rows it takes one that a running snapshot has brought, since the others may be gone already.
KeptTable::Latest* KeptTable::search(const RowValues& values) {
  const Dialect& dialect = session_.dialect();
  std::vector<std::string> tests = {is_not_deleted(dialect, table_->keep)};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i]) tests.push_back(dialect.is_same(table_->shape.columns[i], store_.literal_of(values, i)));
  }
  send();
  const std::string order =
      snapshot_ == 0 ? "" : fmt::format(" ORDER BY {} DESC", dialect.quote(kSnapshotColumn));
  std::vector<RowVersion> found = store_.read(fmt::format("{}{} LIMIT 1", all_of(tests), order));
  if (found.empty()) return nullptr;
  Latest& latest = by_number_[found[0].row];
  latest.version = std::move(found[0]);
  return &latest;
}

bool KeptTable::has_values(const RowVersion& version, const RowValues& values) const {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<OwnedValue>& value = values[i];
    if (value && value != version.values[i] &&
        store_.comparable(*value, i) != store_.comparable(version.values[i].value_or(OwnedValue{}), i))
      return false;
  }
  return true;
}

// Clocks differ, and a binlog may have whole seconds, so a time is held back from passing the row's last one.
void KeptTable::begin_version(Latest& latest, RowValues values, Moment moment) {
  RowVersion& version = latest.version;
  if (!version.values.empty()) {
    end_version(latest, moment);
    version.written_by = moment.version;
    if (table_->keep == Keep::kHistory) store_.put(version, VersionStore::Place::kPast);
  }
  version = {.values = std::move(values),
             .row = version.row,
             .from = std::max(moment.microseconds, version.to.value_or(0)),
             .revision = version.revision + 1,
             .snapshot = snapshot_,
             .written_by = moment.version};
  latest.has_changed = true;
}

void KeptTable::end_version(Latest& latest, Moment moment) {
  if (latest.version.to) return;
  latest.version.to = std::max(moment.microseconds, latest.version.from);
  latest.version.written_by = moment.version;
  latest.has_changed = true;
}

void KeptTable::confirm(Latest& latest, Moment moment) const {
  if (snapshot_ == 0 || std::exchange(latest.version.snapshot, snapshot_) == snapshot_) return;
  latest.version.written_by = std::max(latest.version.written_by, moment.version);
  latest.has_changed = true;
}

}  // namespace rowcast::sql
