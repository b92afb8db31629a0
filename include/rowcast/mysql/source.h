#pragma once
#include <memory>
#include <string>
#include <vector>

#include "rowcast/mysql/binlog_source.h"

namespace rowcast {

// The position is an offset in the binlog of another server.
class OtherServer : public BinlogRefused {
 public:
  using BinlogRefused::BinlogRefused;
};

// The server whose binlog is read, chosen from one or more hosts. Names are resolved at each connection.
// Every call may throw ConnectionLost.
class Source final : public BinlogSource {
 public:
  // Definitions are read from `schema_server`, if there is one: the source may be a proxy that has none.
  Source(std::vector<Endpoint> endpoints, bool gtid_mode, std::optional<Endpoint> schema_server = {});
  ~Source() override;

  // The chosen server again, with sessions of its own, for another thread.
  [[nodiscard]] std::unique_ptr<Source> twin() const;

  // From now on, a replica or a Galera node that does not log what it applies rules out streaming.
  void require_logged_replication() { requires_logged_replication_ = true; }
  [[nodiscard]] std::unique_ptr<ReplicationWatch> watch_replication() const override;

  void connect(const Position* position) override;
  // Chooses the first server that answers, whatever its binlog is like.
  void connect_for_tables();

  void require_servable(const Filter& filter) const override;

  [[nodiscard]] bool gtid_mode() const override { return gtid_mode_; }
  [[nodiscard]] bool has_several_hosts() const { return endpoints_.size() > 1; }
  [[nodiscard]] const std::string& identity() const { return chosen_.identity; }
  [[nodiscard]] std::uint64_t server_id() const { return chosen_.server_id; }
  [[nodiscard]] const LoggedDatabases& logged_databases() const { return chosen_.logged_databases; }
  [[nodiscard]] int lower_case_table_names() const { return chosen_.lower_case_table_names; }
  [[nodiscard]] const Endpoint& endpoint() const { return chosen_.endpoint; }
  [[nodiscard]] std::string describe() const override;

  // A session on the chosen server, which stays open until release().
  [[nodiscard]] Connection& sql();
  [[nodiscard]] Connection& schema_sql();
  void release() {
    session_.reset();
    schema_session_.reset();
  }

  // Whether a saved position means something on this server.
  [[nodiscard]] bool can_read(const Position& position) const { return can_read(position, chosen_.identity); }
  [[nodiscard]] Position adopt(Position position) const override;

  // The coordinates on this server, as a position with no GTID set.
  [[nodiscard]] Position position_at(Coordinates at) const;
  [[nodiscard]] Position end() override;
  // The end of each file, oldest first.
  [[nodiscard]] std::vector<Coordinates> files();
  [[nodiscard]] GtidSet executed_gtids();
  // Transactions that the server counts as executed though no binlog file has them.
  [[nodiscard]] GtidSet purged_gtids();

  [[nodiscard]] std::unique_ptr<EventSource> open(const StreamRequest& request) const override;
  [[nodiscard]] Source* server() override { return this; }

 private:
  struct Server {
    Endpoint endpoint;
    std::string identity;
    std::uint64_t server_id = 0;
    std::string version;
    int lower_case_table_names = 0;
    bool read_only = false;
    bool logs_replicated = false;
    bool full_row_image = true;
    std::optional<UnloggedReplication> unlogged_replication;
    LoggedDatabases logged_databases;
  };

  [[nodiscard]] bool can_read(const Position& position, const std::string& server) const;
  static void warn_of_settings(const Server& server);
  void refuse_unlogged_replication(const Server& server, const Position* position) const;
  Server examine(Connection& session) const;
  void require_position(Connection& session, const Server& server, const Position& position) const;

  std::vector<Endpoint> endpoints_;
  bool gtid_mode_;
  bool requires_logged_replication_ = false;
  std::optional<Endpoint> schema_server_;
  Server chosen_;
  std::unique_ptr<Connection> session_;
  std::unique_ptr<Connection> schema_session_;
};

}  // namespace rowcast
