#pragma once
#include "rowcast/mysql/connection.h"
#include "state_connection.h"

namespace rowcast {

// The server has turned read-only, as a primary does when it is replaced.
class StateReadOnly : public ConnectionLost {
 public:
  using ConnectionLost::ConnectionLost;
};

// A session on the server that holds the state. It connects at first use, and again after losing its
// connection.
class MysqlStateConnection final : public StateConnection {
 public:
  explicit MysqlStateConnection(std::vector<Endpoint> endpoints) : endpoints_(std::move(endpoints)) {}

  void each(const std::string& sql, const Visit& visit) override;
  [[nodiscard]] std::string literal(std::string_view text) const override;

  [[nodiscard]] bool is_connected() const { return connection_ != nullptr; }
  void disconnect() { connection_.reset(); }

 private:
  void connect();

  std::vector<Endpoint> endpoints_;
  std::unique_ptr<Connection> connection_;
};

// Counts how many of `tables`, a list of SQL strings between commas, the database has.
std::uint64_t count_tables(StateConnection& sql, const std::string& database, std::string_view tables);

}  // namespace rowcast
