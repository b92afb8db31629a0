#include "detail_learner.h"

#include <algorithm>

#include "rowcast/base/log.h"
#include "rowcast/schema/details.h"

namespace rowcast {

// Without an ENGINE clause, the session's default engine decided whether the server kept the foreign keys.
bool DetailLearner::has_sure_details(const Table& table) const {
  if (table.details != Details::kKnown) return false;
  return !unconfirmed_.contains(schema_.key_of(table.name)) && !(table.engine.empty() && has_cascades(table));
}

void DetailLearner::learn_all(const Place& place) {
  Catalogue catalogue(source_.schema_sql());
  learn_databases(catalogue, place);
  std::vector<TableName> names = catalogue.table_names();
  for (auto table = schema_.table_after({}); table; table = schema_.table_after(table->name))
    names.push_back(table->name);
  std::erase_if(names, [&](const TableName& name) { return !filter_.may_copy(name); });
  learn(std::move(names), place);
}

void DetailLearner::learn_databases(Catalogue& catalogue, const Place& place) {
  std::vector<Database> databases = catalogue.databases();
  std::erase_if(databases, [&](const Database& database) {
    const auto known = schema_.find_database(database.name);
    return !known || !known->collation.empty();
  });
  const auto ahead = databases.empty() ? std::nullopt : live_.trace_ahead(place);
  for (Database& database : databases) {
    if (ahead && !ahead->mentions(schema_.key_of({database.name, ""}))) schema_.put(std::move(database));
  }
}

// Each round takes one generation of parents. The binlog is searched only after a round's tables are read, so
// that the search covers all the DDL that they reflect.
void DetailLearner::learn(std::vector<TableName> names, const Place& place) {
  std::optional<Catalogue> catalogue;
  std::set<TableName> seen;
  for (;;) {
    std::erase_if(names, [&](const TableName& name) { return !seen.insert(schema_.key_of(name)).second; });
    if (names.empty()) return;
    std::vector<Reading> readings;
    for (const TableName& name : names) {
      if (const auto known = schema_.find(name); known && has_sure_details(*known)) {
        if (deferred_.erase(schema_.key_of(name)) != 0) note_stale(name);
        continue;
      }
      if (!catalogue) catalogue.emplace(source_.schema_sql());
      if (auto reading = read(*catalogue, name)) readings.push_back(std::move(*reading));
    }
    if (const auto ahead = readings.empty() ? std::nullopt : live_.trace_ahead(place)) {
      for (const Reading& reading : readings) settle(reading, *ahead);
    }
    for (const TableName& name : std::exchange(names, {})) {
      const auto table = schema_.find(name);
      if (!table) continue;
      for (const ForeignKey& key : table->foreign_keys) {
        if (key.cascades()) names.push_back(key.parent);
      }
    }
  }
}

// Returns nothing if the DDL ahead makes no difference.
std::optional<DetailLearner::Reading> DetailLearner::read(Catalogue& catalogue, const TableName& name) {
  const auto known = schema_.find(name);
  std::optional<Table> live = catalogue.table(name);
  unconfirmed_.erase(schema_.key_of(name));
  if (known && known->details == Details::kKnown) {
    if (!live) return std::nullopt;
    if (live->foreign_keys != known->foreign_keys) return Reading{name, std::move(live)};
    doubted_.erase(schema_.key_of(name));
    if (!known->engine.empty()) return std::nullopt;
    Table confirmed = *known;
    confirmed.engine = live->engine;
    schema_.put(std::move(confirmed));
    return std::nullopt;
  }
  if (!live && catalogue.hides(name)) {
    do_without_grant(catalogue, name);
    return std::nullopt;
  }
  // Nothing is missed if such a table is learnt only at its first row.
  const bool can_wait = !live || (filter_.may_copy(name) && !has_cascades(*live));
  if (!known && can_wait && !deferred_.contains(schema_.key_of(name))) return std::nullopt;
  return Reading{name, std::move(live)};
}

void DetailLearner::do_without_grant(Catalogue& catalogue, const TableName& name) {
  if (const auto given = given_ != nullptr ? given_->find(name, source_.schema_sql().version()) : nullptr) {
    if (schema_.find(name) || !schema_.children_of(name).empty()) store(name, *given);
    return;
  }
  std::set<TableName> reached = copies_reached_from(name);
  if (!schema_.find(name)) reached.erase(name);  // It is not in the copy before its first row.
  if (reached.empty() || catalogue.logs_cascades()) return;
  throw Error(
      "The account cannot see the foreign keys of {0}, so the copy of {1} could miss the rows that a cascade "
      "changes. GRANT SELECT ON {0} to it, for the whole table, or give that table's CREATE TABLE in "
      "--schema_file.",
      name.quoted(), (reached.contains(name) ? name : *reached.begin()).quoted());
}

void DetailLearner::settle(const Reading& reading, const NameTrace& ahead) {
  const TableName key = schema_.key_of(reading.name);
  const auto known = schema_.find(key);
  std::optional<TableName> obstacle =
      reading.live ? live_.obstacle_to_details(*reading.live, ahead) : std::nullopt;
  if (known ? ahead.disturbs_foreign_keys(key) : ahead.mentions(key)) obstacle = key;
  if (!obstacle) {
    if (reading.live) store(reading.name, *reading.live);
    return;
  }
  if (known && known->details == Details::kKnown) {
    doubted_.insert(key);
    return;
  }
  if (!known && reading.live && !has_cascades(*reading.live)) return;
  deferred_[key] = *obstacle;
  if (!known || known->details == Details::kOverdue) return;
  Table overdue = *known;
  overdue.details = Details::kOverdue;
  schema_.put(std::move(overdue));
}

void DetailLearner::store(const TableName& name, const Table& found) {
  const auto known = schema_.find(name);
  Table table = known ? *known : found;
  take_details(table, found);
  table.details = Details::kKnown;
  schema_.put(std::move(table));
  const TableName key = schema_.key_of(name);
  if (deferred_.erase(key) + doubted_.erase(key) != 0 || (known && known->details == Details::kOverdue))
    note_stale(name);
}

void DetailLearner::note_stale(const TableName& name) {
  for (const TableName& copied : copies_reached_from(name)) {
    if (!stale_.insert(copied).second) continue;
    log::info("{} is copied again, because the foreign keys of {} were not known for a part of the binlog.",
              copied.quoted(), name.quoted());
  }
}

// Returns the copied ones among that table and all those into which it cascades.
std::set<TableName> DetailLearner::copies_reached_from(const TableName& name) const {
  const auto known = schema_.find(name);
  std::set<TableName> reached{known ? known->name : name};
  for (std::vector<TableName> due{name}; !due.empty();) {
    const TableName parent = schema_.key_of(due.back());
    due.pop_back();
    const auto cascades = [&](const ForeignKey& key) {
      return key.cascades() && schema_.key_of(key.parent) == parent;
    };
    for (const auto& child : schema_.children_of(parent)) {
      if (std::ranges::any_of(child->foreign_keys, cascades) && reached.insert(child->name).second)
        due.push_back(child->name);
    }
  }
  std::erase_if(reached, [&](const TableName& each) { return !filter_.may_copy(each); });
  return reached;
}

// What a server makes of DDL on foreign keys can depend on how it runs the statement, which is not logged.
void DetailLearner::note_change(const DdlChange& change) {
  if ((change.before && has_cascades(*change.before)) || (change.after && has_cascades(*change.after)))
    unconfirmed_.insert(schema_.key_of(change.new_name));
}

void DetailLearner::follow(const Statement& statement, const DdlOutcome& outcome, const Place& place) {
  std::vector<TableName> names;
  for (const DdlChange& change : outcome.changes) {
    if (change.name.table.empty()) continue;
    auto entry = deferred_.extract(schema_.key_of(change.name));
    if (change.kind == DdlChange::Kind::kTableDrop) continue;
    if (entry && change.kind != DdlChange::Kind::kTableCreate)
      deferred_[schema_.key_of(change.new_name)] = entry.mapped();
    names.push_back(change.new_name);
    if (!std::ranges::all_of(statement.effects, &NameEffect::keeps_foreign_keys)) note_change(change);
  }
  for (const DdlChange& follower : outcome.followers) {
    names.push_back(follower.name);
    note_change(follower);
  }
  std::erase_if(names, [&](const TableName& name) {
    return !filter_.may_copy(name) && copies_reached_from(name).empty();
  });
  for (const NameEffect& effect : statement.effects) {
    if (effect.kind == NameEffect::Kind::kRedefinesAll) return learn_all(place);
    const TableName named = schema_.key_of(effect.name);
    for (const auto& [key, obstacle] : deferred_) {
      if (named == obstacle || named == TableName{obstacle.database, ""} ||
          schema_.key_of(effect.new_name) == obstacle)
        names.push_back(key);
    }
  }
  learn(std::move(names), place);
  unconfirmed_.clear();
}

}  // namespace rowcast
