#include "mysql_session.h"

#include <fmt/format.h>

#include "rowcast/row/key_literals.h"

namespace rowcast {

void MysqlSession::connect() {
  constexpr unsigned kTimeoutSeconds = 30;
  std::exception_ptr unreachable;
  for (const Endpoint& endpoint : endpoints_) {
    try {
      auto link = std::make_unique<Link>(endpoint, kTimeoutSeconds);
      link->execute("SET SESSION sql_mode = 'STRICT_ALL_TABLES'");
      link->execute("SET SESSION TRANSACTION READ WRITE");
      const bool is_writable = link->query(kIsWritableQuery).at(0).at(0) == "1";
      if (!link_ || is_writable) link_ = std::move(link);
      if (is_writable) return;
    } catch (const ConnectionLost&) {
      unreachable = std::current_exception();
    }
  }
  if (!link_) std::rethrow_exception(unreachable);
}

void MysqlSession::each(const std::string& sql, const Visit& visit) {
  if (!link_) connect();
  try {
    link_->execute(sql);
    for (Link::Row row; link_->fetch(row);) visit(Row({row.values, row.width}));
  } catch (const ConnectionLost&) {
    link_.reset();
    throw;
  } catch (const QueryError& failure) {
    if (!failure.is_read_only()) throw;
    link_.reset();
    throw StateReadOnly(
        "The server for the state is read-only: {}. Make it writable, or name the primary in host.",
        failure.what());
  }
}

std::string MysqlSession::literal(std::string_view text) const { return "_utf8mb4 " + hex_literal(text); }

std::uint64_t count_tables(SqlSession& sql, const std::string& database, std::string_view tables) {
  return sql.number(fmt::format(
      "SELECT count(*) FROM information_schema.TABLES WHERE TABLE_SCHEMA = {} AND TABLE_NAME IN ({})",
      sql.literal(database), tables));
}

}  // namespace rowcast
