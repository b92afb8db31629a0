#include "rowcast/mysql/binlog_gaps.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/schema/table.h"

namespace rowcast {
namespace {

bool is_any_on(const RunQuery& query, std::string_view names) {
  return std::ranges::any_of(query(fmt::format("SHOW GLOBAL VARIABLES WHERE Variable_name IN ({})", names)),
                             [](const Connection::Row& row) { return row.at(1) == "ON"; });
}

bool says_replica(ServerVersion version) { return !version.mariadb && version.number >= 80026; }

std::string_view advice_for_promoted(ServerVersion version) {
  if (version.mariadb)
    return " If it has been promoted, run RESET SLAVE ALL, and GRANT SLAVE MONITOR so that rowcast sees "
           "that.";
  return says_replica(version) ? " If it has been promoted, run RESET REPLICA ALL."
                               : " If it has been promoted, run RESET SLAVE ALL.";
}

// A replica that is stopped counts too, since it can be started at any time.
bool has_replication_source(const RunQuery& query, ServerVersion version) {
  try {
    return !query(version.mariadb         ? "SHOW ALL SLAVES STATUS"
                  : says_replica(version) ? "SHOW REPLICA STATUS"
                                          : "SHOW SLAVE STATUS")
                .empty();
  } catch (const QueryError& refusal) {
    if (refusal.code() != ER_SPECIFIC_ACCESS_DENIED_ERROR) throw;
  }
  // MariaDB wants SLAVE MONITOR for that. Without it, a stopped replica and a promoted one look alike, but
  // for the writes that a promoted one takes.
  const auto counts = [&](std::string_view status) {
    const auto rows = query(fmt::format("SHOW GLOBAL STATUS LIKE '{}'", status));
    return !rows.empty() && rows[0].at(1).value_or("").find_first_not_of("0.") != std::string::npos;
  };
  if (counts("Slaves_running")) return true;
  return counts("Slave_heartbeat_period") &&
         query("SELECT @@GLOBAL.gtid_current_pos = @@GLOBAL.gtid_binlog_pos").at(0).at(0) != "1";
}

}  // namespace

bool logs_replica_updates(const RunQuery& query) {
  return is_any_on(query, "'log_slave_updates', 'log_replica_updates'");
}

std::optional<UnloggedReplication> find_unlogged_replication(const RunQuery& query, ServerVersion version) {
  if (logs_replica_updates(query)) return std::nullopt;
  const bool is_galera = is_any_on(query, "'wsrep_on'");
  if (!is_galera && !has_replication_source(query, version)) return std::nullopt;
  const std::string_view setting = says_replica(version) ? "log_replica_updates" : "log_slave_updates";
  const std::string_view former_name = says_replica(version) ? "log_slave_updates" : "log_replica_updates";
  return UnloggedReplication{
      fmt::format("is {} with {} off ({} on other versions), so its binlog lacks the changes of {}.",
                  is_galera ? "a Galera node" : "a replica", setting, former_name,
                  is_galera ? "the other nodes" : "its source"),
      fmt::format("Put {}=ON under [mysqld] in my.cnf, and restart the server.{} If only the writes made on "
                  "this server are wanted, add --local_writes_only.",
                  setting, is_galera ? "" : advice_for_promoted(version))};
}

void ReplicationWatch::poll() {
  constexpr std::chrono::seconds kTimeout(2);
  if (std::chrono::steady_clock::now() < next_look_) return;
  std::optional<UnloggedReplication> found;
  try {
    // It is not kept open, since an account may have few connections.
    Connection connection(endpoint_, kTimeout);
    found = find_unlogged_replication([&](const std::string& sql) { return connection.query(sql); },
                                      connection.version());
    next_look_ = std::chrono::steady_clock::now() + kInterval;
  } catch (const Error& failure) {
    // The stream notices an outage by itself.
    log::debug("Cannot tell whether {} has become a replica: {}", endpoint_.address(), failure.what());
    next_look_ = std::chrono::steady_clock::now() + 6 * kInterval;
  }
  if (found) throw Error("{} {} {}", endpoint_.address(), found->cause, found->fix);
}

LoggedDatabases::LoggedDatabases(const Connection::Row& status, int lower_case_table_names)
    : only_(status.at(2).value_or("")),
      ignored_(status.at(3).value_or("")),
      ignores_case_(lower_case_table_names != 0) {}

// Beside binlog_do_db, the server disregards binlog_ignore_db.
bool LoggedDatabases::has(std::string_view database) const {
  const auto lists_it = [&](const std::string& list) {
    return std::ranges::any_of(split_list(list, ','), [&](std::string_view name) {
      return ignores_case_ ? fold_case(name) == fold_case(database) : name == database;
    });
  };
  return only_.empty() ? !lists_it(ignored_) : lists_it(only_);
}

void LoggedDatabases::require(const std::vector<std::string>& databases) const {
  for (const std::string& database : databases) {
    if (has(database)) continue;
    throw Error(
        "The filter includes the database {}, but the server has {}, so its binlog has none of those "
        "changes. "
        "Remove that setting from my.cnf and restart the server, or take the database out of the filter.",
        quote_identifier(database), setting());
  }
}

std::string LoggedDatabases::setting() const {
  if (!only_.empty()) return "binlog_do_db=" + only_;
  return ignored_.empty() ? "" : "binlog_ignore_db=" + ignored_;
}

}  // namespace rowcast
