#include "rowcast/mysql/source.h"

#include <fmt/format.h>
#include <mysqld_error.h>

#include <map>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "session_setup.h"

namespace rowcast {
namespace {

using Variables = std::map<std::string, std::string>;

std::string field(const Connection::Row& row, std::size_t index) { return row.at(index).value_or(""); }

std::string value_of(Connection& session, const std::string& expression) {
  return field(session.query("SELECT " + expression).at(0), 0);
}

std::string identity_of(Connection& session) {
  const Connection::Row row = session.query(identity_query(session.version())).at(0);
  return identity_text(field(row, 0), field(row, 1));
}

Coordinates coordinates_of(const Connection::Row& row) {
  return {field(row, 0), parse_integer<std::uint64_t>(field(row, 1)).value_or(0)};
}

GtidSet gtids_of(Connection& session) {
  const bool mariadb = session.version().mariadb;
  return GtidSet::parse(value_of(session, mariadb ? "@@GLOBAL.gtid_binlog_pos" : "@@GLOBAL.gtid_executed"));
}

Variables read_variables(Connection& session) {
  Variables variables;
  for (const auto& row : session.query(
           "SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'binlog_format', 'binlog_row_image', "
           "'server_id', 'gtid_mode', 'lower_case_table_names', 'read_only', 'version', "
           "'binlog_storage_engine')")) {
    variables[field(row, 0)] = field(row, 1);
  }
  return variables;
}

std::vector<Connection::Row> ask_about_binlog(Connection& session, const std::string& statement) {
  try {
    return session.query(statement);
  } catch (const QueryError& failure) {
    if (failure.code() != ER_SPECIFIC_ACCESS_DENIED_ERROR) throw;
    throw GrantMissing("{} refused {}: {}. GRANT REPLICATION CLIENT ON *.* to the account.",
                       session.endpoint().address(), statement, failure.what());
  }
}

}  // namespace

Source::Source(std::vector<Endpoint> endpoints, bool gtid_mode, std::optional<Endpoint> schema_server)
    : endpoints_(std::move(endpoints)), gtid_mode_(gtid_mode), schema_server_(std::move(schema_server)) {}

Source::~Source() = default;

std::unique_ptr<Source> Source::twin() const {
  auto twin = std::make_unique<Source>(endpoints_, gtid_mode_, schema_server_);
  twin->chosen_ = chosen_;
  return twin;
}

void Source::connect(const Position* position) {
  release();
  std::optional<Server> best;
  std::exception_ptr unreachable;
  std::exception_ptr refusal;
  for (const Endpoint& endpoint : endpoints_) {
    try {
      auto session = std::make_unique<Connection>(endpoint);
      Server server = examine(*session);
      refuse_unlogged_replication(server, position);
      if (position != nullptr) require_position(*session, server, *position);
      if (best && server.read_only) continue;
      best = std::move(server);
      session_ = std::move(session);
      if (!best->read_only) break;
    } catch (const ConnectionLost& failure) {
      log::debug("{}", failure.what());
      unreachable = std::current_exception();
    } catch (const Error& failure) {
      if (endpoints_.size() > 1) log::warn("{}", failure.what());
      refusal = std::current_exception();
    }
  }
  if (!best) std::rethrow_exception(refusal ? refusal : unreachable);
  if (best->identity != chosen_.identity) warn_of_settings(*best);
  chosen_ = std::move(*best);
}

void Source::connect_for_tables() {
  for (const Endpoint& endpoint : endpoints_) {
    try {
      session_ = std::make_unique<Connection>(endpoint);
      chosen_ = {.endpoint = endpoint, .identity = identity_of(*session_)};
      return;
    } catch (const ConnectionLost&) {
      if (&endpoint == &endpoints_.back()) throw;
    }
  }
}

void Source::warn_of_settings(const Server& server) {
  const std::string address = server.endpoint.address();
  if (!server.full_row_image)
    log::warn("{} does not have binlog_row_image=FULL, so messages will lack some columns.", address);
  if (const auto& gap = server.unlogged_replication) log::info("{} {}", address, gap->cause);
  if (const std::string setting = server.logged_databases.setting(); !setting.empty()) {
    log::warn(
        "{} has {}. The databases that this leaves out are neither followed nor copied, and DDL is logged "
        "only "
        "if its session's default database is. Use the filter in place of that setting.",
        address, setting);
  }
}

void Source::refuse_unlogged_replication(const Server& server, const Position* position) const {
  const auto& gap = server.unlogged_replication;
  if (!gap || !requires_logged_replication_) return;
  // In a failover, it may be about to be promoted.
  if (position != nullptr && position->server != server.identity)
    throw SourceBehind("{} {} {}", server.endpoint.address(), gap->cause, gap->fix);
  throw Error("{} {} {}", server.endpoint.address(), gap->cause, gap->fix);
}

void Source::require_servable(const Filter& filter) const {
  chosen_.logged_databases.require(filter.named_databases());
  if (chosen_.lower_case_table_names == 1) filter.require_lower_case_names();
}

std::unique_ptr<ReplicationWatch> Source::watch_replication() const {
  if (!requires_logged_replication_ || chosen_.logs_replicated) return nullptr;
  return std::make_unique<ReplicationWatch>(chosen_.endpoint);
}

Source::Server Source::examine(Connection& session) const {
  Variables variables = read_variables(session);
  const std::string address = session.endpoint().address();
  if (variables["log_bin"] != "ON") {
    throw Error("{} has log_bin off, so it writes no binlog. Restart it with --log-bin and --server-id=1.",
                address);
  }
  if (variables["binlog_format"] != "ROW") {
    throw Error(
        "{} has binlog_format={}, so row changes can be missing from its binlog. Set binlog_format=ROW "
        "there, reconnect its writers, then start rowcast again.",
        address, variables["binlog_format"]);
  }
  if (!variables["binlog_storage_engine"].empty()) {
    throw Error(
        "{} has binlog_storage_engine={}, and rowcast cannot read a binlog that is kept in that engine. "
        "Remove "
        "that setting from my.cnf, and restart the server.",
        address, variables["binlog_storage_engine"]);
  }
  if (variables["server_id"] == "0") {
    throw Error("{} has server_id=0, so it serves no binlog. Give it another server_id.", address);
  }
  if (gtid_mode_ && !session.version().mariadb && variables["gtid_mode"] != "ON") {
    throw Error("{} has gtid_mode={}. Set it to ON there, or run rowcast without gtid_mode.", address,
                variables["gtid_mode"]);
  }
  const RunQuery query = [&](const std::string& sql) { return session.query(sql); };
  Server server{.endpoint = session.endpoint(),
                .identity = identity_of(session),
                .server_id = parse_integer<std::uint64_t>(variables["server_id"]).value_or(0),
                .version = variables["version"],
                .lower_case_table_names = parse_integer<int>(variables["lower_case_table_names"]).value_or(0),
                .read_only = variables["read_only"] != "OFF",
                .logs_replicated = logs_replica_updates(query),
                .full_row_image = variables["binlog_row_image"] == "FULL"};
  if (!server.logs_replicated)
    server.unlogged_replication = find_unlogged_replication(query, session.version());
  server.logged_databases = {ask_about_binlog(session, binlog_status_query(session.version())).at(0),
                             server.lower_case_table_names};
  return server;
}

bool Source::can_read(const Position& position, const std::string& server) const {
  if (server == position.server && !position.at.file.empty()) return true;
  return gtid_mode_ && position.gtids && (position.by_gtid || !position.gtids->empty());
}

Position Source::adopt(Position position) const {
  if (position.server != identity()) return {.server = identity(), .gtids = position.gtids, .by_gtid = true};
  position.by_gtid &= gtid_mode_;
  return position;
}

void Source::require_position(Connection& session, const Server& server, const Position& position) const {
  if (!can_read(position, server.identity)) {
    throw OtherServer(
        "The position {} is an offset in the binlog of the server with {}, but {} has {}, and offsets mean "
        "nothing on another server. Point rowcast at the first one, or choose a position on this one with "
        "`rowcast seek --to`. With gtid_mode=true rowcast follows a failover by itself.",
        position.text(), position.server, server.endpoint.address(), server.identity);
  }
  const bool mariadb = session.version().mariadb;
  const bool same_server = server.identity == position.server;
  // MariaDB checks its own position by itself, and may have dropped a domain since.
  if (same_server && (mariadb || !gtid_mode_ || !position.by_gtid)) return;
  GtidSet executed = gtids_of(session);
  if (mariadb) executed.add(GtidSet::parse(value_of(session, "@@GLOBAL.gtid_slave_pos")));
  if (!executed.contains(*position.gtids)) {
    throw SourceBehind(
        "{} lacks transactions that were already delivered: it has \"{}\" of the GTID set \"{}\". Let it "
        "catch up, point rowcast at a server that has them, or accept the difference with `rowcast seek "
        "--to`.",
        server.endpoint.address(), executed.text(), position.gtids->text());
  }
}

std::string Source::describe() const {
  return fmt::format("{} (version {})", chosen_.endpoint.address(), chosen_.version);
}

Connection& Source::sql() {
  if (session_) return *session_;
  auto session = std::make_unique<Connection>(chosen_.endpoint);
  if (identity_of(*session) != chosen_.identity) {
    throw ConnectionLost("{} is no longer the server with {}.", chosen_.endpoint.address(), chosen_.identity);
  }
  session_ = std::move(session);
  return *session_;
}

Connection& Source::schema_sql() {
  if (!schema_server_) return sql();
  if (!schema_session_) schema_session_ = std::make_unique<Connection>(*schema_server_);
  return *schema_session_;
}

Position Source::position_at(Coordinates at) const {
  return {.server = chosen_.identity, .at = std::move(at)};
}

Position Source::end() {
  const ServerVersion version = sql().version();
  std::optional<GtidSet> gtids;
  if (gtid_mode_) gtids = executed_gtids();
  Position position =
      position_at(coordinates_of(ask_about_binlog(sql(), binlog_status_query(version)).at(0)));
  position.by_gtid = gtid_mode_;
  position.gtids = std::move(gtids);
  return position;
}

std::vector<Coordinates> Source::files() {
  std::vector<Coordinates> ends;
  for (const auto& row : ask_about_binlog(sql(), "SHOW BINARY LOGS")) ends.push_back(coordinates_of(row));
  return ends;
}

GtidSet Source::executed_gtids() { return gtids_of(sql()); }

GtidSet Source::purged_gtids() {
  return sql().version().mariadb ? GtidSet() : GtidSet::parse(value_of(sql(), "@@GLOBAL.gtid_purged"));
}

std::unique_ptr<EventSource> Source::open(const StreamRequest& request) const {
  return std::make_unique<BinlogClient>(chosen_.endpoint, request);
}

}  // namespace rowcast
