#pragma once
#include "rowcast/mysql/link.h"
#include "sql_session.h"

namespace rowcast {

// The server has turned read-only, as a primary does when it is replaced.
class StateReadOnly : public ConnectionLost {
 public:
  using ConnectionLost::ConnectionLost;
};

// A session on the server that holds the state. It connects at first use, and again after losing its link.
class MysqlSession final : public SqlSession {
 public:
  explicit MysqlSession(std::vector<Endpoint> endpoints) : endpoints_(std::move(endpoints)) {}

  void each(const std::string& sql, const Visit& visit) override;
  [[nodiscard]] std::string literal(std::string_view text) const override;

  [[nodiscard]] bool is_connected() const { return link_ != nullptr; }
  void disconnect() { link_.reset(); }

 private:
  void connect();

  std::vector<Endpoint> endpoints_;
  std::unique_ptr<Link> link_;
};

// Those of the given tables, which are SQL strings between commas, that the database has.
std::uint64_t count_tables(SqlSession& sql, const std::string& database, std::string_view tables);

}  // namespace rowcast
