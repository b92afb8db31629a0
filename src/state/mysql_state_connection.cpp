#include "mysql_state_connection.h"

#include <fmt/format.h>

#include "rowcast/row/key_literals.h"

namespace rowcast {

void MysqlStateConnection::connect() {
  constexpr std::chrono::seconds kTimeout(30);
  std::exception_ptr unreachable;
  for (const Endpoint& endpoint : endpoints_) {
    try {
      auto connection = std::make_unique<Connection>(endpoint, kTimeout);
      connection->query("SET SESSION sql_mode = 'STRICT_ALL_TABLES'");
      connection->query("SET SESSION TRANSACTION READ WRITE");
      const bool is_writable = connection->query(kIsWritableQuery).at(0).at(0) == "1";
      if (!connection_ || is_writable) connection_ = std::move(connection);
      if (is_writable) return;
    } catch (const ConnectionLost&) {
      unreachable = std::current_exception();
    }
  }
  if (!connection_) std::rethrow_exception(unreachable);
}

void MysqlStateConnection::each(const std::string& sql, const Visit& visit) {
  if (!connection_) connect();
  try {
    connection_->for_each_row(sql, [&](const Connection::Row& row) { visit(Row(row)); });
  } catch (const ConnectionLost&) {
    connection_.reset();
    throw;
  } catch (const QueryError& failure) {
    if (!failure.is_read_only()) throw;
    connection_.reset();
    throw StateReadOnly(
        "The server for the state is read-only: {}. Make it writable, or name the primary in host.",
        failure.what());
  }
}

std::string MysqlStateConnection::literal(std::string_view text) const {
  return "_utf8mb4 " + hex_literal(text);
}

std::uint64_t count_tables(StateConnection& sql, const std::string& database, std::string_view tables) {
  return sql.number(fmt::format(
      "SELECT count(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME IN ({})",
      sql.literal(database), tables));
}

}  // namespace rowcast
