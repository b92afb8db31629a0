#pragma once
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/mysql/connection.h"

// The changes that a server makes and, by its settings, never writes to its binlog.
namespace rowcast {

using RunQuery = std::function<std::vector<Connection::Row>(const std::string&)>;

// A replica, or a node of a Galera cluster, that does not log what it applies.
struct UnloggedReplication {
  std::string cause;  // A sentence about the server, without its subject.
  std::string fix;
};

// Whether the server would log what it applied for others.
bool logs_replica_updates(const RunQuery& query);
// It needs no more than the documented grants.
std::optional<UnloggedReplication> find_unlogged_replication(const RunQuery& query, ServerVersion version);

// Looks again every few seconds, since a server can become a replica while it is read.
class ReplicationWatch {
 public:
  explicit ReplicationWatch(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  // It is cheap unless a look is due. Throws Error once the server replicates without logging it.
  void poll();

 private:
  static constexpr std::chrono::seconds kInterval{5};

  Endpoint endpoint_;
  std::chrono::steady_clock::time_point next_look_ = std::chrono::steady_clock::now() + kInterval;
};

// Some releases of MariaDB leave generated columns out of an UPDATE and a DELETE, even in a full row image.
// Those from 11.8.7 to 11.8.9 do. The cause came to 11.4 with 11.4.11, and may be in later series too.
constexpr bool may_omit_generated_columns(ServerVersion server) {
  const auto is_within = [&](std::uint32_t first, std::uint32_t last) {
    return server.number >= first && server.number <= last;
  };
  return server.mariadb &&
         (is_within(110411, 110499) || is_within(110807, 110809) || server.number >= 120000);
}

// The lists of binlog_do_db and binlog_ignore_db.
class LoggedDatabases {
 public:
  LoggedDatabases() = default;
  // `status` is a row of binlog_status_query().
  LoggedDatabases(const Connection::Row& status, int lower_case_table_names);

  [[nodiscard]] bool has(std::string_view database) const;
  // Throws Error if one of those that the filter names is left out.
  void require(const std::vector<std::string>& databases) const;
  // Returns the list in force, such as "binlog_do_db=shop,crm", or nothing if every database is logged.
  [[nodiscard]] std::string setting() const;

 private:
  std::string only_;
  std::string ignored_;
  bool ignores_case_ = false;
};

}  // namespace rowcast
