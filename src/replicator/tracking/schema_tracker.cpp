#include "schema_tracker.h"

#include <algorithm>
#include <array>

#include "rowcast/base/log.h"
#include "rowcast/row/hash_columns.h"
#include "rowcast/row/plan.h"

namespace rowcast {
namespace {

// For a table that inherits its charset from an unknown database. The sizes in the map rule out most guesses.
std::optional<Table> with_guessed_charset(const TableMap& map, const Table& table) {
  for (const char* const name : {"utf8mb4", "utf8mb3", "latin1"}) {
    Table guess = table;
    guess.charset = Charset::named(name);
    for (Column& column : guess.columns) {
      if (is_string(column.type) && column.charset == nullptr) column.charset = guess.charset;
    }
    if (!find_mismatch(map, guess)) return guess;
  }
  return std::nullopt;
}

// The digits of a second's fraction are the one size that the map gives in full.
std::optional<Table> with_logged_fractions(const TableMap& map, Table table) {
  for (std::size_t i = 0; i < std::min(table.columns.size(), map.columns.size()); ++i) {
    Column& column = table.columns[i];
    if (is_date_or_time(column.type) && column.scale) column.scale = map.columns[i].scale;
  }
  return find_mismatch(map, table) ? std::nullopt : std::optional(std::move(table));
}

// A CREATE TABLE inside a transaction is the server's own text for a CREATE ... SELECT, whatever its layout.
void forget_doubtful_labels(DdlOutcome& outcome, Schema& schema) {
  const auto is_doubtful = [](const Column& column) { return !column.doubtful_labels().empty(); };
  for (DdlChange& change : outcome.changes) {
    if (change.kind != DdlChange::Kind::kTableCreate || !change.after ||
        std::ranges::none_of(change.after->columns, is_doubtful))
      continue;
    schema.erase(change.name);
    change.after = nullptr;
    outcome.forgotten.push_back({change.name, "the server may have logged '?' for a character in a label"});
  }
}

}  // namespace

SchemaTracker::SchemaTracker(SchemaHistory& history, const Filter& filter, HealingConfig healing)
    : history_(history), filter_(filter), healing_(std::move(healing)), absences_(history.schema) {
  if (healing_.source == nullptr) return;
  live_.emplace(*healing_.source, filter, history.schema);
  if (healing_.needs_details)
    details_.emplace(*healing_.source, *live_, history.schema, filter, healing_.given.get());
}

std::shared_ptr<const Table> SchemaTracker::resolve(const TableMap& map, const Place& place) {
  const TableName name{map.database, map.table};
  take_given_tables(name.database, place);
  if (!knows(name) && (!map.has_names || map_leaves_doubt(map, nullptr))) capture_once(place);
  auto table = schema().find(name);
  const auto relearn_with_details = [&](const std::string& trouble) {
    auto relearnt = relearn(map, place, trouble);
    if (!details_) return relearnt;
    details_->learn({name}, place);
    return schema().find(name);
  };
  if (!table) return relearn_with_details("its definition is not known");
  const auto mismatch = find_mismatch(map, *table);
  if (mismatch && !has_uncounted_hashes(map, *table, place))
    return relearn_with_details("its rows do not fit the tracked definition: " + *mismatch);
  return map.has_names && table->has_unconfirmed_labels() ? with_logged_labels(*table) : table;
}

std::shared_ptr<const Table> SchemaTracker::given_table(const TableName& name, const Place& place) const {
  return healing_.given ? healing_.given->find(name, place.version) : nullptr;
}

// Without a server, the schema_file is the schema on which the binlog's DDL builds.
void SchemaTracker::take_given_tables(const std::string& database, const Place& place) {
  if (live_ || !healing_.given || database.empty() || !given_databases_.insert(database).second) return;
  healing_.given->copy_database(database, place.version, history_.schema);
}

// Only the catalogue can tell MariaDB's hidden hash from a column that an unlogged ALTER added.
bool SchemaTracker::has_uncounted_hashes(const TableMap& map, const Table& table, const Place& place) {
  if (!fits_but_for_hashes(map, table)) return false;
  const auto live = live_ ? live_->find_table(place, table.name) : LiveSchema::Lookup{};
  if (live.table && live.obstacle.empty()) return live.table->columns.size() == table.columns.size();
  if (!keys_explain_hashes(map, table)) return false;
  log::warn("Took the last BIGINT in the rows of {} at {} for MariaDB's hidden hash of a long unique key.",
            table.name.quoted(), place.coordinates().text());
  return true;
}

std::shared_ptr<const Table> SchemaTracker::relearn(const TableMap& map, const Place& place,
                                                    const std::string& trouble) {
  const TableName name{map.database, map.table};
  const auto outdated = schema().find(name);
  if (map.has_names && !map_leaves_doubt(map, outdated.get())) {
    return adopt(table_from_map(map, outdated.get()), "the binlog's row metadata", trouble);
  }
  LiveSchema::Lookup live{.obstacle = "there is no server to ask"};
  if (live_) live = live_->find_table(place, name);
  if (live.table && live.obstacle.empty()) {
    const auto mismatch = find_mismatch(map, *live.table);
    // Its keys may be ahead of the binlog.
    if (!mismatch || fits_but_for_hashes(map, *live.table)) {
      return adopt(std::move(*live.table), "the server's catalogue", trouble);
    }
    live.obstacle = "it does not fit the rows either: " + *mismatch;
  }
  const auto replayed = live_ && healing_.is_dump ? live_->replay_table(place, name) : nullptr;
  if (replayed && !find_mismatch(map, *replayed)) return adopt(*replayed, "the earlier binlog", trouble);
  const auto given = given_table(name, place);
  if (given && !find_mismatch(map, *given)) return adopt(*given, "schema_file", trouble);
  if (auto mended = outdated ? with_logged_fractions(map, *outdated) : std::nullopt)
    return adopt(std::move(*mended), "the sizes in the binlog", trouble);
  for (const auto& candidate : {outdated, replayed, given}) {
    auto guess = candidate && healing_.is_dump && !map.has_names ? with_guessed_charset(map, *candidate)
                                                                 : std::nullopt;
    if (!guess) continue;
    log::warn("The default charset of {} is not known, and is taken to be {}. --schema_file can give it.",
              name.quoted(), guess->charset->name());
    return remember(std::move(*guess));
  }
  if (!map.has_names) return give_up(map, place, trouble, live.obstacle);

  const std::array<const Table*, 3> hints{live.table ? &*live.table : nullptr, outdated.get(), given.get()};
  const auto* const sure =
      std::ranges::find_if(hints, [&](const Table* each) { return !map_leaves_doubt(map, each); });
  const Table* const hint = sure != hints.end() ? *sure : live.table ? &*live.table : outdated.get();
  if (sure == hints.end() && !healing_.is_dump) {
    throw Undeliverable(
        "Cannot read the rows of {} at {}: {}, and row metadata does not tell JSON from text, UUID and INET "
        "from bytes, or history rows from current ones. The server's definition cannot stand in, because {}. "
        "Give the table's CREATE TABLE of that time in --schema_file, or exclude it with --filter.",
        name.quoted(), place.coordinates().text(), trouble, live.obstacle);
  }
  if (sure == hints.end()) {
    log::warn(
        "Row metadata does not tell every type of {}: JSON may come out as a string, UUID or INET values as "
        "base64, and history rows as changes. Give its CREATE TABLE in schema_file to avoid that.",
        name.quoted());
  }
  return adopt(table_from_map(map, hint), "the binlog's row metadata", trouble);
}

std::shared_ptr<const Table> SchemaTracker::adopt(Table table, std::string_view origin,
                                                  const std::string& trouble) {
  const TableName& name = table.name;
  // A dump meets every table for the first time, which is no news.
  const bool expected = healing_.is_dump && !knows(name);
  log::write(expected ? log::Level::kDebug : log::Level::kWarn,
             fmt::format("Relearned the table {} from {}, because {}.", name.quoted(), origin, trouble));
  return remember(std::move(table));
}

std::shared_ptr<const Table> SchemaTracker::remember(Table table) {
  const TableName name = table.name;
  history_.schema.put(std::move(table));
  ++generation_;
  return schema().find(name);
}

std::shared_ptr<const Table> SchemaTracker::give_up(const TableMap& map, const Place& place,
                                                    const std::string& trouble, const std::string& obstacle) {
  const TableName name{map.database, map.table};
  if (!healing_.is_dump) {
    throw Undeliverable(
        "Cannot read the rows of {} at {}: {}. The server's definition cannot stand in, because {}. Give "
        "the table's CREATE TABLE of that time in --schema_file, or exclude it with --filter. "
        "With binlog_row_metadata=FULL the server logs all that is needed.",
        name.quoted(), place.coordinates().text(), trouble, obstacle);
  }
  if (!std::exchange(warned_of_numbers_, true)) {
    log::warn(
        "The columns of {} are shown as @1, @2 and so on, with signs and charsets guessed, because {}. The "
        "same goes for any other such table. Give --schema_file the output of mysqldump --no-data to name "
        "them.",
        name.quoted(), trouble);
  }
  history_.schema.erase(name);
  return std::make_shared<const Table>(table_from_map(map, nullptr));
}

DdlOutcome SchemaTracker::apply(const Statement& statement, const Place& place, bool describes) {
  ++generation_;
  for (const NameEffect& effect : statement.effects) {
    take_given_tables(effect.name.database, place);
    take_given_tables(effect.new_name.database, place);
  }
  std::vector<TableName> to_confirm;
  for (const TableName& name : statement.reads) {
    take_given_tables(name.database, place);
    if (knows(name)) continue;
    const auto effect = std::ranges::find(statement.effects, name, &NameEffect::name);
    if (effect == statement.effects.end()) {
      learn_quietly(name, place);
    } else if (effect->kind == NameEffect::Kind::kTouches && history_.capture_pending) {
      to_confirm.push_back(name);  // CREATE ... IF NOT EXISTS may have done nothing.
    }
  }

  DdlOutcome outcome = rowcast::apply(statement, history_.schema);
  if (place.in_transaction) forget_doubtful_labels(outcome, history_.schema);
  const Place after{place.boundary, place.offset + 1, place.version};
  for (const auto& [name, reason] : outcome.forgotten) {
    if (!filter_.may_include_rows(name)) continue;
    log::warn("Forgot the table {} at {}, to relearn it: {}.", name.quoted(), place.coordinates().text(),
              reason);
    learn_quietly(name, after);
  }
  const bool creates_table =
      std::ranges::count(outcome.changes, DdlChange::Kind::kTableCreate, &DdlChange::kind) > 0;
  for (const TableName& name : to_confirm) {
    if (!learn_quietly(name, after) && creates_table) doubt_creation(name, after);
  }
  if (history_.capture_pending) absences_.note(statement, outcome);
  if (statement.may_keep_tables)
    std::erase_if(outcome.changes, [&](const DdlChange& drop) { return survives_drop(drop.name, after); });
  for (DdlChange& change : outcome.changes) {
    const bool defines =
        change.kind == DdlChange::Kind::kTableCreate || change.kind == DdlChange::Kind::kTableAlter;
    if (!describes || !defines || change.after || !filter_.includes(change.new_name)) continue;
    if (!knows(change.new_name)) learn_quietly(change.new_name, after);
    change.after = schema().find(change.new_name);
  }
  follow_details(statement, outcome, after);
  return outcome;
}

// The statement's changes then tell of the definitions as they have been completed.
void SchemaTracker::follow_details(const Statement& statement, DdlOutcome& outcome, const Place& place) {
  if (!details_) return;
  std::vector<DdlChange*> final_changes;
  for (DdlChange& change : outcome.changes) {
    if (change.after && change.after == schema().find(change.new_name)) final_changes.push_back(&change);
  }
  details_->follow(statement, outcome, place);
  for (DdlChange* change : final_changes) change->after = schema().find(change->new_name);
}

void SchemaTracker::learn_details(const Place& place) {
  if (!details_) return;
  details_->learn_all(place);
  ++generation_;
}

// If this fails, the table's first row tries again, and says why.
bool SchemaTracker::learn_quietly(const TableName& name, const Place& place) {
  if (!live_ || filter_.blacklists(name)) return false;
  if (name.table.empty()) {
    auto database = live_->find_database(place, name.database);
    if (database) history_.schema.put(std::move(*database));
    return database.has_value();
  }
  auto live = live_->find_table(place, name);
  if (!live.table || !live.obstacle.empty()) return false;
  history_.schema.put(std::move(*live.table));
  return true;
}

void SchemaTracker::doubt_creation(const TableName& name, const Place& place) {
  if (!live_ || !filter_.may_include_rows(name)) return;
  if (healing_.source->schema_sql().version().mariadb) return;  // It logs only those that made a table.
  if (absences_.contains(name) || live_->confirms_creation(place, name)) return;
  log::warn(
      "Forgot the table {} at {}, to relearn it: it may be older than the CREATE TABLE IF NOT EXISTS there.",
      name.quoted(), place.boundary.at.text());
  history_.schema.erase(name);
}

// MySQL 5.7 logs all the names, with an error, when a foreign key keeps one of those tables.
bool SchemaTracker::survives_drop(const TableName& name, const Place& place) {
  if (!live_ || !live_->find_table(place, name).table) return false;
  if (!learn_quietly(name, place) && filter_.may_include_rows(name)) {
    log::warn("Cannot tell whether the failed DROP TABLE in {} removed {}, so no message tells of it.",
              place.boundary.at.text(), name.quoted());
  }
  return true;
}

bool SchemaTracker::knows(const TableName& name) const {
  return name.table.empty() ? schema().find_database(name.database) != nullptr
                            : schema().find(name) != nullptr;
}

// Reading all tables at the first need saves those that someone alters while the backlog is worked off.
void SchemaTracker::capture_once(const Place& place) {
  if (!live_ || !history_.capture_pending || captured_ || healing_.is_dump) return;
  log::info("Reading the binlog ahead for DDL, to learn which of the server's tables were the same at {}.",
            place.boundary.at.text());
  live_->capture(place, Capture::kMissing);
  learn_details(place);
  captured_ = true;
  ++generation_;
}

void SchemaTracker::capture(const Position& position, Capture which) {
  roll_back();
  if (live_)
    live_->capture({position, position.at.offset}, history_.has_unconfirmed_tables ? Capture::kAll : which);
  history_.has_unconfirmed_tables = false;
  learn_details({position, position.at.offset});
  ++generation_;
}

void SchemaTracker::roll_back() {
  if (!schema().has_edits()) return;
  history_.schema.rollback();
  captured_ = false;
  ++generation_;
}

}  // namespace rowcast
