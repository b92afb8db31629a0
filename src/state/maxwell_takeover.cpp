#include "maxwell_takeover.h"

#include <fmt/format.h>

#include <thread>

#include "maxwell_state.h"
#include "mysql_state_connection.h"
#include "rowcast/base/log.h"

namespace rowcast {
namespace {

// A running Maxwell writes a heartbeat at least every 11 s, whatever its producer does.
constexpr std::chrono::seconds kSilenceOfStoppedMaxwell(13);
// A heartbeat is the time by Maxwell's own clock, which is trusted to be this near to the server's.
constexpr std::chrono::minutes kClockTolerance(5);
// A busy Maxwell writes each second, so this finds it even if its clock is further off.
constexpr std::chrono::milliseconds kShortestWatch(1500);

// All that a running Maxwell keeps changing.
struct MaxwellActivity {
  std::string rows;
  std::chrono::milliseconds last_heartbeat{0};

  bool operator==(const MaxwellActivity&) const = default;
};

MaxwellActivity activity_of(StateConnection& sql, const std::string& database, const std::string& client_id) {
  MaxwellActivity activity;
  const auto add_rows = [&](std::string_view columns, std::string_view table) {
    sql.each(fmt::format("SELECT {} FROM {}.{} WHERE client_id = {} ORDER BY server_id", columns,
                         quote_identifier(database), table, sql.literal(client_id)),
             [&](const StateConnection::Row& row) {
               activity.rows += fmt::format("{} {}\n", row.text(0), row.text(1));
               activity.last_heartbeat = std::max<std::chrono::milliseconds>(
                   activity.last_heartbeat, std::chrono::milliseconds(row.number(0)));
             });
  };
  add_rows("last_heartbeat_read, CONCAT_WS(' ', binlog_file, binlog_position, gtid_set)", "positions");
  if (count_tables(sql, database, "'heartbeats'") == 1) add_rows("heartbeat, server_id", "heartbeats");
  return activity;
}

// With the documented grants, Maxwell's sessions are invisible. Only its writes show that it runs.
void await_stopped_maxwell(StateConnection& sql, const std::string& database, const std::string& client_id) {
  using Clock = std::chrono::steady_clock;
  MaxwellActivity seen = activity_of(sql, database, client_id);
  const std::chrono::seconds now(sql.number("SELECT UNIX_TIMESTAMP()"));
  const bool is_recent = now - seen.last_heartbeat < kClockTolerance;
  if (is_recent) {
    log::info(
        "Waiting until Maxwell with the client_id \"{}\" has stopped, which shows after {} s of silence.",
        client_id, kSilenceOfStoppedMaxwell.count());
  }
  bool is_known_to_run = false;
  for (auto until = Clock::now() + (is_recent ? kSilenceOfStoppedMaxwell : kShortestWatch);
       Clock::now() < until;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    MaxwellActivity latest = activity_of(sql, database, client_id);
    if (latest == seen) continue;
    seen = std::move(latest);
    until = Clock::now() + kSilenceOfStoppedMaxwell;
    if (std::exchange(is_known_to_run, true)) continue;
    log::trouble(
        "Maxwell is still running with the client_id \"{}\". Waiting until it has stopped, or both would "
        "deliver. To run beside it, give rowcast a client_id of its own.",
        client_id);
  }
}

}  // namespace

bool has_maxwell_position(StateConnection& sql, const std::string& database, const std::string& client_id) {
  return count_tables(sql, database, "'positions', 'schemas'") == 2 &&
         sql.number(fmt::format("SELECT count(*) FROM {}.positions WHERE client_id = {}",
                                quote_identifier(database), sql.literal(client_id))) > 0;
}

std::optional<MaxwellPosition> take_over_from_maxwell(const StateConfig& config, const std::string& database,
                                                      const MaxwellQuery& query) {
  MysqlStateConnection sql(config.servers);
  if (!has_maxwell_position(sql, database, config.client_id)) return std::nullopt;
  if (!config.read_only) await_stopped_maxwell(sql, database, config.client_id);
  return read_maxwell_state(sql, database, config.client_id, query);
}

std::vector<SnapshotRequest> open_maxwell_requests(const StateConfig& config, const std::string& database) {
  MysqlStateConnection sql(config.servers);
  std::vector<SnapshotRequest> requests;
  if (count_tables(sql, database, "'bootstrap'") == 0) return requests;
  sql.each(fmt::format("SELECT database_name, table_name, where_clause, comment FROM {}.bootstrap WHERE "
                       "client_id = {} AND is_complete = 0 ORDER BY id",
                       quote_identifier(database), sql.literal(config.client_id)),
           [&](const StateConnection::Row& row) {
             SnapshotRequest& request = requests.emplace_back();
             request.table = {row.text(0), row.text(1)};
             request.where = trim(row.text(2));
             if (!row.is_null(3)) request.comment = row.text(3);
           });
  return requests;
}

}  // namespace rowcast
