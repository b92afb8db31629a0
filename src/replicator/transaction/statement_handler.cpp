#include "statement_handler.h"

#include <algorithm>

#include "rowcast/base/log.h"

namespace rowcast {

void StatementHandler::StatementEvent::add(Change::Content content) const {
  changes->push_back({std::move(content), event.offset, event.header.timestamp, thread_id});
}

std::optional<Statement> StatementHandler::take(const GroupTracker& tracker, const Event& event,
                                                std::vector<StatementChange>* changes) {
  LoggedStatement statement(tracker);
  const StatementEvent logged{statement, event, tracker.query().thread_id, Place::of(tracker, event),
                              changes};
  const bool wanted = logged.is_wanted();
  if (wanted) statement.require_known_charset(logged.place.coordinates());
  if (wanted && statement.parsed.kind == Statement::Kind::kCreateTemporary)
    refuse_indirect_writes(logged, {});
  if (follow_temporary_tables(logged)) return std::nullopt;
  indirect_writes_.follow(statement);
  const Statement::Kind kind = statement.parsed.kind;
  if (kind == Statement::Kind::kDdl) take_ddl(logged);
  if (kind == Statement::Kind::kDml && wanted) take_dml(logged);
  if (kind == Statement::Kind::kTruncate && wanted) take_truncate(logged);
  if (kind == Statement::Kind::kInert) return std::nullopt;
  return std::move(statement.parsed);
}

bool StatementHandler::is_temporary(const StatementEvent& logged, const TableName& name) const {
  if ((logged.event.header.flags & EventHeader::kUsesTemporaryTable) == 0) return false;
  return temporary_tables_.contains({logged.thread_id, schema_.schema().key_of(name)});
}

bool StatementHandler::is_captured(const StatementEvent& logged, const TableName& name) const {
  return config_.filter.may_include_rows(name) && !is_temporary(logged, name);
}

// Returns true if the statement does nothing else.
bool StatementHandler::follow_temporary_tables(const StatementEvent& logged) {
  const Statement& statement = logged.statement.parsed;
  const auto entry = [&](const TableName& name) {
    return std::pair(logged.thread_id, schema_.schema().key_of(name));
  };
  for (const TableName& name : statement.written) {
    if (statement.kind == Statement::Kind::kCreateTemporary) temporary_tables_.insert(entry(name));
    if (statement.kind == Statement::Kind::kDropTemporary) temporary_tables_.erase(entry(name));
  }
  if (statement.effects.empty() || !is_temporary(logged, statement.effects.front().name)) return false;
  for (const NameEffect& effect : statement.effects) {
    if (effect.kind == NameEffect::Kind::kRenames && temporary_tables_.erase(entry(effect.name)) != 0) {
      temporary_tables_.insert(entry(effect.new_name));
    }
  }
  return true;
}

void StatementHandler::take_ddl(const StatementEvent& logged) {
  const bool wanted = logged.is_wanted();
  const Statement& statement = logged.statement.parsed;
  if (wanted && !statement.written.empty()) take_dml(logged);
  const bool announces = wanted && config_.output_ddl != DdlAudience::kNone;
  DdlOutcome outcome = schema_.apply(statement, logged.place, announces);
  for (DdlChange& change : outcome.changes) {
    if (wanted) config_.transforms.masks().require_following(change, config_.filter);
    if (wanted && change.after && schema_.schema().find(change.new_name))
      names_.require(change.new_name, schema_.schema());
    indirect_writes_.follow(change);
    if (announces && is_announced(change))
      logged.add(SchemaChange{std::move(change),
                              config_.transforms.names().statement(logged.statement.publishable_text(),
                                                                   logged.statement.context)});
  }
  for (DdlChange& follower : outcome.followers) {
    if (announces && config_.output_ddl == DdlAudience::kCopy && is_announced(follower))
      logged.add(SchemaChange{std::move(follower)});
  }
  if (wanted && statement.partition_change) take_partition_change(logged, *statement.partition_change);
}

void StatementHandler::take_partition_change(const StatementEvent& logged, const PartitionChange& change) {
  const std::vector<TableName>& names = logged.statement.parsed.repartitioned;
  for (const TableName& name : names) {
    if (config_.output_ddl == DdlAudience::kCopy) {
      const auto table = schema_.schema().find(name);
      if (!table || !config_.filter.may_copy(name)) continue;
      if (change.empties_table()) {
        logged.add(Truncation{table});
      } else {
        logged.add(SchemaChange{{DdlChange::Kind::kOther, table->name, table->name, nullptr, table, table}});
      }
      continue;
    }
    auto table = table_to_tell_of(logged, name);
    if (!table) continue;
    if (change.empties_table()) {
      logged.add(Truncation{std::move(table)});
      continue;
    }
    PartitionChange told = change;
    if (&name != &names.front()) {
      told.kind = PartitionChange::Kind::kExchange;
      told.partner = names.front();
    }
    told.is_announced = std::ranges::any_of(*logged.changes, [&](const StatementChange& earlier) {
      const auto* ddl = std::get_if<SchemaChange>(&earlier.content);
      return ddl != nullptr && schema_.schema().key_of(ddl->change.name) == schema_.schema().key_of(name);
    });
    logged.add(Repartition{std::move(table), std::move(told)});
  }
}

bool StatementHandler::is_announced(const DdlChange& change) const {
  const Filter& filter = config_.filter;
  if (config_.output_ddl == DdlAudience::kCopy) {
    return change.name.table.empty() || filter.may_copy(change.name) || filter.may_copy(change.new_name);
  }
  if (config_.output_ddl == DdlAudience::kDebezium)
    return filter.includes(change.name) || filter.includes(change.new_name);
  // As in Maxwell, the new name of a renamed table is tested under its old database.
  return change.kind != DdlChange::Kind::kIndex && filter.includes(change.name) &&
         filter.includes({change.name.database, change.new_name.table});
}

void StatementHandler::take_dml(const StatementEvent& logged) {
  const Statement& statement = logged.statement.parsed;
  if (statement.written.empty()) return refuse_or_skip(logged, "may change any table");
  std::vector<TableName> uncaptured;
  for (const TableName& name : statement.written) {
    // Amazon RDS keeps its own books in statement format.
    if (is_temporary(logged, name) || (name.database == "mysql" && name.table.starts_with("rds_"))) continue;
    const auto table = schema_.schema().find(name);
    // This is how a restarted server logs that a MEMORY table has lost its rows. No trigger has run.
    if (statement.deletes_all_rows && table && table->engine == "memory") return take_truncate(logged);
    if (is_captured(logged, name)) return refuse_or_skip(logged, "changes " + name.quoted());
    // A table that the statement itself creates has no triggers yet.
    if (statement.kind == Statement::Kind::kDml) uncaptured.push_back(name);
  }
  refuse_indirect_writes(logged, std::move(uncaptured));
}

void StatementHandler::refuse_indirect_writes(const StatementEvent& logged, std::vector<TableName> written) {
  if (const auto path = indirect_writes_.find(logged.statement, std::move(written), logged.place))
    refuse_or_skip(logged, path->what, path->way_to_tell);
}

void StatementHandler::take_truncate(const StatementEvent& logged) {
  for (const TableName& name : logged.statement.parsed.written) {
    if (auto table = table_to_tell_of(logged, name)) logged.add(Truncation{std::move(table)});
  }
}

// For a table that has lost or gained rows wholesale. Null if consumers are not to hear of it.
std::shared_ptr<const Table> StatementHandler::table_to_tell_of(const StatementEvent& logged,
                                                                const TableName& name) const {
  if (!is_captured(logged, name)) return nullptr;
  if (!config_.output_truncate) {
    log::warn(
        "TRUNCATE or a change of partitions moved rows of {} at {}. No message tells of it, as {} asks.",
        name.quoted(), logged.place.coordinates().text(), config_.no_truncate_option);
    return nullptr;
  }
  const auto table = schema_.schema().find(name);
  return table ? table : std::make_shared<const Table>(Table{name});
}

void StatementHandler::refuse_or_skip(const StatementEvent& logged, const std::string& what,
                                      const std::string& way_to_tell) const {
  const std::string where = logged.place.coordinates().text();
  if (config_.skips_statement_dml) {
    log::warn("Skipped a statement at {} that {}, as on_statement_dml=skip asks.", where, what);
    return;
  }
  throw Undeliverable(
      "A statement at {} {}, and was logged in statement format, without its rows. Set binlog_format=ROW in "
      "the session that wrote it. {}{}on_statement_dml=skip passes over all such statements.",
      where, what, way_to_tell, way_to_tell.empty() ? "" : " ");
}

}  // namespace rowcast
