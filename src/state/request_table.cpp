#include "request_table.h"

#include <fmt/format.h>

namespace rowcast {

std::uint64_t RequestTable::add(const SnapshotRequest& request) {
  StateConnection& session = sql();
  session.run(fmt::format(
      "INSERT INTO {} (client_id, database_name, table_name, where_clause, comment, created_at) VALUES ({}, "
      "{}, {}, {}, {}, CURRENT_TIMESTAMP)",
      names_.requests, session.literal(client_id_), session.literal(request.table.database),
      session.literal(request.table.table), request.where.empty() ? "NULL" : session.literal(request.where),
      request.comment ? session.literal(*request.comment) : "NULL"));
  return session.number("SELECT " + names_.last_id);
}

void RequestTable::remove(std::uint64_t id) {
  sql().run(fmt::format("DELETE FROM {} WHERE id = {}", names_.requests, id));
}

std::optional<SnapshotRequest> RequestTable::find(std::uint64_t id) {
  std::vector<SnapshotRequest> found = select(fmt::format("id = {}", id));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

// As in Maxwell, a start in the future schedules a request.
std::vector<SnapshotRequest> RequestTable::due() {
  return select(fmt::format(
      "client_id = {} AND is_complete = 0 AND (started_at IS NULL OR started_at <= CURRENT_TIMESTAMP) "
      "ORDER BY started_at IS NULL, started_at, id",
      sql().literal(client_id_)));
}

void RequestTable::report(const SnapshotRequest& request) {
  StateConnection& session = sql();
  const bool is_over = request.stage == SnapshotRequest::Stage::kOver;
  if (is_over) session.run(fmt::format("DELETE FROM {} WHERE id = {}", names_.failures, request.id));
  if (!request.failure.empty()) {
    session.run(fmt::format("INSERT INTO {} VALUES ({}, {})", names_.failures, request.id,
                            session.literal(request.failure)));
  }
  // A total that whoever asked has counted is better than an estimate.
  session.run(
      fmt::format("UPDATE {} SET inserted_rows = {}, total_rows = CASE WHEN total_rows = 0 OR {} THEN {} "
                  "ELSE total_rows END, started_at = COALESCE(started_at, CURRENT_TIMESTAMP){} WHERE id = {}",
                  names_.requests, request.rows, is_over, request.expected_rows,
                  is_over ? ", is_complete = 1, completed_at = CURRENT_TIMESTAMP" : "", request.id));
}

std::vector<SnapshotRequest> RequestTable::select(const std::string& condition) {
  using Stage = SnapshotRequest::Stage;
  std::vector<SnapshotRequest> requests;
  sql().each(fmt::format("SELECT id, database_name, table_name, where_clause, comment, is_complete, "
                         "started_at, inserted_rows, "
                         "total_rows, failure FROM {} LEFT JOIN {} USING (id) WHERE {}",
                         names_.requests, names_.failures, condition),
             [&](const StateConnection::Row& row) {
               SnapshotRequest& request = requests.emplace_back();
               request.id = row.number(0);
               request.table = {row.text(1), row.text(2)};
               request.where = trim(row.text(3));
               if (!row.is_null(4)) request.comment = row.text(4);
               request.stage = row.number(5) != 0 ? Stage::kOver
                               : row.is_null(6)   ? Stage::kWaiting
                                                  : Stage::kRunning;
               request.rows = row.number(7);
               request.expected_rows = row.number(8);
               request.failure = row.text(9);
             });
  return requests;
}

}  // namespace rowcast
