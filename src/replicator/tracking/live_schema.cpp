#include "live_schema.h"

#include <fmt/format.h>

#include <algorithm>

#include "../search/locate.h"
#include "../search/scan.h"
#include "logged_statement.h"
#include "rowcast/base/log.h"
#include "rowcast/mysql/catalogue.h"
#include "rowcast/schema/details.h"

namespace rowcast {
namespace {

// For races with DDL, which a busy schema could otherwise keep up for ever.
constexpr int kMostRounds = 20;

// Details that were never known are not worth a new schema version. A SQL copy learns them by itself.
bool is_outdated(const Table& known, const Table& live) {
  return known.details == Details::kKnown ? known != live : without_details(known) != without_details(live);
}

}  // namespace

std::optional<Coordinates> LiveSchema::look_ahead(const Position& from) {
  Coordinates end = source_.end().at;
  try {
    lookahead_.read(from, end);
    return end;
  } catch (const DamagedBinlog& damage) {
    log::debug("{}", damage.what());
  } catch (const GrantMissing&) {
    throw;
  } catch (const BinlogRefused& refusal) {
    log::debug("{}", refusal.what());
  }
  return std::nullopt;
}

std::optional<NameTrace> LiveSchema::trace_ahead(const Place& place) {
  return look_ahead(place.boundary) ? std::optional(lookahead_.trace_from(place.coordinates()))
                                    : std::nullopt;
}

std::optional<TableName> LiveSchema::obstacle_to_details(const Table& live, const NameTrace& ahead) const {
  if (TableName own = schema_.key_of(live.name); ahead.disturbs_foreign_keys(own)) return own;
  for (const ForeignKey& key : live.foreign_keys) {
    if (TableName parent = schema_.key_of(key.parent); ahead.disturbs_foreign_keys(parent)) return parent;
  }
  return std::nullopt;
}

LiveSchema::Lookup LiveSchema::find_table(const Place& place, const TableName& name) {
  constexpr const char* kUnreadable = "the later binlog is damaged, and cannot be searched for DDL";
  const TableName key = schema_.key_of(name);
  Catalogue catalogue(source_.schema_sql());
  std::optional<Table> table;
  for (int round = 0; round < kMostRounds; ++round) {
    const auto before_reading = look_ahead(place.boundary);
    if (!before_reading) return {.obstacle = kUnreadable};
    const auto destination = lookahead_.destination_of(key, place.coordinates());
    table = catalogue.table(destination.value_or(name));
    if (table && destination != key) table->name = name;
    if (!destination) break;
    if (!look_ahead(place.boundary)) return {.obstacle = kUnreadable};
    if (lookahead_.trace_from(*before_reading).origin_of(*destination) != destination) continue;
    if (!table) return {.obstacle = "the server no longer has it, or the account lacks SELECT on it"};
    // The first test spares most tables a walk through the DDL.
    if (obstacle_to_details(*table, lookahead_.all_read()) &&
        obstacle_to_details(*table, lookahead_.trace_from(place.coordinates())))
      forget_foreign_keys(*table);
    return {std::move(table)};
  }
  return {std::move(table), "DDL later in the binlog has changed or dropped it"};
}

std::optional<Database> LiveSchema::find_database(const Place& place, const std::string& name) {
  const TableName key = schema_.key_of({name, ""});
  const std::vector<Database> databases = Catalogue(source_.schema_sql()).databases();
  const auto found = std::ranges::find(databases, key, [&](const Database& database) {
    return schema_.key_of({database.name, ""});
  });
  if (found == databases.end() || !look_ahead(place.boundary)) return std::nullopt;
  return lookahead_.destination_of(key, place.coordinates()) ? std::optional(*found) : std::nullopt;
}

std::shared_ptr<const Table> LiveSchema::replay_table(const Place& place, const TableName& name) {
  if (!replayed_) {
    replayed_.emplace(schema_.lower_case_table_names());
    replayed_until_ = start_of_file_with(source_, {});
  }
  replayed_until_ = Scan{replayed_until_, place.boundary}.run(
      source_, [&](const GroupTracker& tracker, const Step& step, const Event&) {
        if (step.kind == Step::Kind::kStatement) apply(LoggedStatement(tracker).parsed, *replayed_);
        replayed_->commit();
        return true;
      });
  return replayed_->find(name);
}

void LiveSchema::play_ahead(const Position& from) {
  if (!ahead_ || ahead_until_.server != from.server) {
    ahead_.emplace(schema_.lower_case_table_names());
    created_at_.clear();
    ahead_until_ = from;
  }
  ahead_until_ = Scan{ahead_until_, source_.position_at(source_.end().at)}.run(
      source_, [&](const GroupTracker& tracker, const Step& step, const Event&) {
        if (step.kind != Step::Kind::kStatement) return true;
        for (const DdlChange& change : apply(LoggedStatement(tracker).parsed, *ahead_).changes) {
          const TableName key = schema_.key_of(change.new_name);
          if (change.kind == DdlChange::Kind::kTableCreate) {
            created_at_[key] = tracker.group().start;
          } else if (change.name != change.new_name) {
            const auto origin = created_at_.extract(schema_.key_of(change.name));
            created_at_[key] = origin ? origin.mapped() : Coordinates();
          }
        }
        ahead_->commit();
        return true;
      });
}

bool LiveSchema::confirms_creation(const Place& place, const TableName& name) {
  if (!look_ahead(place.boundary)) return false;
  const auto has_place = [&](const auto& entry) { return entry.second == place.boundary.at; };
  if (!ahead_ || ahead_until_.at <= place.boundary.at) play_ahead(source_.position_at(place.boundary.at));
  auto created = created_at_.find(schema_.key_of(name));
  if (created == created_at_.end() || !has_place(*created))
    created = std::ranges::find_if(created_at_, has_place);
  const auto played = created == created_at_.end() ? nullptr : ahead_->find(created->first);
  const auto live = played ? Catalogue(source_.schema_sql()).table(played->name) : std::nullopt;
  return live &&
         std::ranges::equal(played->columns, live->columns, [](const Column& ours, const Column& its) {
           return ours.name == its.name && ours.lacks_sign() == its.lacks_sign() &&
                  ours.labels.size() == its.labels.size() &&
                  (ours.labels == its.labels || !its.unconfirmed_labels.empty());
         });
}

void LiveSchema::capture(const Place& place, Capture which) {
  const bool replaces = which == Capture::kAll;
  Catalogue catalogue(source_.schema_sql());
  const std::vector<Database> databases = catalogue.databases();
  std::vector<Table> tables;
  for (const TableName& name : catalogue.table_names()) {
    const auto known = schema_.find(name);
    if (filter_.blacklists(name) || (known && !replaces)) continue;
    auto table = catalogue.table(name);
    if (table && known && known->details == Details::kOverdue) table->details = Details::kOverdue;
    if (table && (!known || is_outdated(*known, *table))) tables.push_back(std::move(*table));
  }
  if (!look_ahead(place.boundary)) return;
  // What the DDL ahead mentions is left to that DDL, or to a lookup of its own.
  const NameTrace ahead = lookahead_.trace_from(place.coordinates());
  for (const Database& database : databases) {
    const auto known = schema_.find_database(database.name);
    const bool wanted =
        !known || (replaces && (known->charset != database.charset ||
                                (!known->collation.empty() && known->collation != database.collation)));
    if (wanted && !ahead.mentions(schema_.key_of({database.name, ""}))) schema_.put(database);
  }
  for (Table& table : tables) {
    if (ahead.mentions(schema_.key_of(table.name))) continue;
    if (obstacle_to_details(table, ahead)) forget_foreign_keys(table);
    schema_.put(std::move(table));
  }
}

// If DDL ran during the reading, the tables that it named are read again, this time kept from changing for
// the moment that it takes to read them and the position.
Coordinates LiveSchema::capture_at_end() {
  Coordinates start = source_.end().at;
  capture({source_.position_at(start), start.offset}, Capture::kAll);
  std::set<TableName> busy;
  std::vector<TableName> unsettled = lookahead_.forget_names_from(start);
  if (unsettled.empty()) return start;

  Catalogue catalogue(source_.schema_sql());
  for (int round = 0; round < kMostRounds && !unsettled.empty(); ++round) {
    busy.insert(unsettled.begin(), unsettled.end());
    source_.schema_sql().query("START TRANSACTION READ ONLY");
    const std::vector<TableName> held = hold_still(busy);
    std::vector<Table> tables;
    for (const TableName& name : held) {
      if (auto table = catalogue.table(name)) tables.push_back(std::move(*table));
    }
    const Coordinates end = source_.end().at;
    source_.schema_sql().query("ROLLBACK");

    lookahead_.read(source_.position_at(start), end);
    unsettled = lookahead_.forget_names_from(std::exchange(start, end));
    for (Table& table : tables) schema_.put(std::move(table));
    std::erase_if(unsettled, [&](const TableName& name) { return name.table.empty() || schema_.find(name); });
  }
  capture({source_.position_at(start), start.offset}, Capture::kMissing);
  return start;
}

// Any SELECT takes a shared metadata lock until the transaction ends. Returns the tables that have it.
std::vector<TableName> LiveSchema::hold_still(const std::set<TableName>& names) {
  std::vector<TableName> held;
  for (const TableName& name : names) {
    if (name.table.empty()) continue;
    try {
      source_.schema_sql().query(fmt::format("SELECT 1 FROM {} LIMIT 0", name.quoted()));
      held.push_back(name);
    } catch (const QueryError& failure) {
      log::debug("Cannot hold {} still: {}", name.quoted(), failure.what());
      if (failure.is_deadlock()) return {};  // The server has released the others.
    }
  }
  return held;
}

}  // namespace rowcast
