#include "statement_handler.h"

#include <algorithm>

#include "rowcast/base/log.h"

namespace rowcast {

Notice& StatementHandler::Occasion::add_notice() const {
  return notices.emplace_back(
      Notice{.offset = event.offset, .timestamp = event.header.timestamp, .thread_id = thread_id});
}

void StatementHandler::take(const GroupTracker& tracker, const Event& event, bool wanted,
                            std::vector<Notice>& notices) {
  const LoggedStatement statement(tracker);
  const Occasion occasion{statement, event, tracker.query().thread_id, Place::of(tracker, event), notices};
  if (wanted) statement.require_known_charset(occasion.place.coordinates());
  if (wanted && statement.parsed.kind == Statement::Kind::kCreateTemporary)
    refuse_indirect_writes(occasion, {});
  if (follow_temporary_tables(occasion)) return;
  indirect_writes_.follow(statement);
  const Statement::Kind kind = statement.parsed.kind;
  if (kind == Statement::Kind::kDdl) take_ddl(occasion, wanted);
  if (kind == Statement::Kind::kDml && wanted) take_dml(occasion);
  if (kind == Statement::Kind::kTruncate && wanted) take_truncate(occasion);
  watcher_.note_statement(statement.parsed);
}

bool StatementHandler::is_temporary(const Occasion& occasion, const TableName& name) const {
  if ((occasion.event.header.flags & EventHeader::kUsesTemporaryTable) == 0) return false;
  return temporary_tables_.contains({occasion.thread_id, schema_.schema().key_of(name)});
}

bool StatementHandler::is_captured(const Occasion& occasion, const TableName& name) const {
  return config_.filter.may_include_rows(name) && !is_temporary(occasion, name);
}

// Returns true if the statement does nothing else.
bool StatementHandler::follow_temporary_tables(const Occasion& occasion) {
  const Statement& statement = occasion.statement.parsed;
  const auto entry = [&](const TableName& name) {
    return std::pair(occasion.thread_id, schema_.schema().key_of(name));
  };
  for (const TableName& name : statement.written) {
    if (statement.kind == Statement::Kind::kCreateTemporary) temporary_tables_.insert(entry(name));
    if (statement.kind == Statement::Kind::kDropTemporary) temporary_tables_.erase(entry(name));
  }
  if (statement.effects.empty() || !is_temporary(occasion, statement.effects.front().name)) return false;
  for (const NameEffect& effect : statement.effects) {
    if (effect.kind == NameEffect::Kind::kRenames && temporary_tables_.erase(entry(effect.name)) != 0) {
      temporary_tables_.insert(entry(effect.new_name));
    }
  }
  return true;
}

void StatementHandler::take_ddl(const Occasion& occasion, bool wanted) {
  const Statement& statement = occasion.statement.parsed;
  if (wanted && !statement.written.empty()) take_dml(occasion);
  const bool announces = wanted && config_.output_ddl != DdlAudience::kNone;
  for (DdlChange& change : schema_.apply(statement, occasion.place, announces)) {
    indirect_writes_.follow(change);
    if (!announces || !is_announced(change)) continue;
    Notice& notice = occasion.add_notice();
    notice.change = std::move(change);
    notice.sql = occasion.statement.publishable_text();
  }
  if (wanted && statement.partition_change) take_partition_change(occasion, *statement.partition_change);
}

void StatementHandler::take_partition_change(const Occasion& occasion, const PartitionChange& change) {
  const std::vector<TableName>& names = occasion.statement.parsed.repartitioned;
  for (const TableName& name : names) {
    if (config_.output_ddl == DdlAudience::kCopy) {
      const auto table = schema_.schema().find(name);
      if (table && config_.filter.may_copy(name))
        occasion.add_notice().change = {DdlChange::Kind::kOther, table->name, table->name};
      continue;
    }
    Notice* const notice = add_bulk_notice(occasion, name);
    if (notice == nullptr || change.empties_table()) continue;
    PartitionChange& told = notice->partition_change.emplace(change);
    if (&name != &names.front()) {
      told.kind = PartitionChange::Kind::kExchange;
      told.partner = names.front();
    }
    told.is_announced = std::ranges::any_of(occasion.notices, [&](const Notice& earlier) {
      return earlier.change && schema_.schema().key_of(earlier.change->name) == schema_.schema().key_of(name);
    });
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

void StatementHandler::take_dml(const Occasion& occasion) {
  const Statement& statement = occasion.statement.parsed;
  if (statement.written.empty()) return refuse_or_skip(occasion, "may change any table");
  std::vector<TableName> uncaptured;
  for (const TableName& name : statement.written) {
    // Amazon RDS keeps its own books in statement format.
    if (is_temporary(occasion, name) || (name.database == "mysql" && name.table.starts_with("rds_")))
      continue;
    const auto table = schema_.schema().find(name);
    // This is how a restarted server logs that a MEMORY table has lost its rows. No trigger has run.
    if (statement.deletes_all_rows && table && table->engine == "memory") return take_truncate(occasion);
    if (is_captured(occasion, name)) return refuse_or_skip(occasion, "changes " + name.quoted());
    // A table that the statement itself creates has no triggers yet.
    if (statement.kind == Statement::Kind::kDml) uncaptured.push_back(name);
  }
  refuse_indirect_writes(occasion, std::move(uncaptured));
}

void StatementHandler::refuse_indirect_writes(const Occasion& occasion, std::vector<TableName> written) {
  if (const auto path = indirect_writes_.find(occasion.statement, std::move(written), occasion.place))
    refuse_or_skip(occasion, path->what, path->way_to_tell);
}

void StatementHandler::take_truncate(const Occasion& occasion) {
  for (const TableName& name : occasion.statement.parsed.written) add_bulk_notice(occasion, name);
}

// For a table that has lost or gained rows wholesale. Null if consumers are not to hear of it.
Notice* StatementHandler::add_bulk_notice(const Occasion& occasion, const TableName& name) const {
  if (!is_captured(occasion, name)) return nullptr;
  if (!config_.output_truncate) {
    log::warn(
        "TRUNCATE or a change of partitions moved rows of {} at {}. No message tells of it, as {} asks.",
        name.quoted(), occasion.place.coordinates().text(), config_.no_truncate_option);
    return nullptr;
  }
  const auto table = schema_.schema().find(name);
  Notice& notice = occasion.add_notice();
  notice.table = table ? table : std::make_shared<const Table>(Table{name});
  return &notice;
}

void StatementHandler::refuse_or_skip(const Occasion& occasion, const std::string& what,
                                      const std::string& way_to_tell) const {
  const std::string where = occasion.place.coordinates().text();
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
