#pragma once
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/base/error.h"
#include "rowcast/base/server_version.h"

namespace sql {
class Connection;
}

namespace rowcast {

enum class SslMode { kDisabled, kPreferred, kRequired, kVerifyCa, kVerifyIdentity };

// One server and the account to use on it.
struct Endpoint {
  std::string host = "localhost";
  std::uint16_t port = 3306;
  std::string user;
  std::string password;
  SslMode ssl = SslMode::kPreferred;
  std::string ssl_ca;
  std::string ssl_cert;
  std::string ssl_key;
  unsigned connect_timeout_seconds = 5;

  [[nodiscard]] std::string address() const;
  // Returns `ssl`, raised to what the named files ask for. Throws Error if they are named beside kDisabled.
  [[nodiscard]] SslMode tls_mode() const;
};

// The server cannot be reached or has gone away. Trying again may help.
class ConnectionLost : public Error {
 public:
  using Error::Error;
};

// The server answers, but it or the account has no connection to spare.
class TooManyConnections : public ConnectionLost {
 public:
  using ConnectionLost::ConnectionLost;
};

// The server refused a statement.
class QueryError : public Error {
 public:
  QueryError(int code, const std::string& message) : Error("{}", message), code_(code) {}
  [[nodiscard]] int code() const { return code_; }
  [[nodiscard]] bool is_missing_table() const;
  [[nodiscard]] bool is_deadlock() const;
  [[nodiscard]] bool is_read_only() const;
  // Whether a read met a lock, or a definition newer than its view.
  [[nodiscard]] bool may_pass() const;

 private:
  int code_;
};

// The query's row has the binlog's last file and size, then binlog_do_db and binlog_ignore_db.
inline const char* binlog_status_query(ServerVersion version) {
  return !version.mariadb && version.number >= 80200 ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS";
}

// Gives 1 or 0. From MariaDB 12, read_only is a word, and any word would equal the number 0.
constexpr const char* kIsWritableQuery = "SELECT CAST(@@GLOBAL.read_only AS CHAR) IN ('0', 'OFF')";

// A session for plain queries, through Connector/C++. It is in utf8mb4, with no SQL mode and none of the
// limits that a server may give its sessions. StreamingConnection serves what this cannot.
class Connection {
 public:
  using Row = std::vector<std::optional<std::string>>;

  // This is long enough for a catalogue read that waits behind DDL, and short enough to notice a dead link.
  static constexpr std::chrono::seconds kDefaultTimeout{60};

  // Throws ConnectionLost, or Error if the login or the TLS mode is refused. A read or a write that lasts
  // `timeout` loses the connection.
  explicit Connection(const Endpoint& endpoint, std::chrono::seconds timeout = kDefaultTimeout);
  ~Connection();

  // Runs any statement and returns its rows, if it has some. Throws ConnectionLost or QueryError.
  std::vector<Row> query(const std::string& sql);
  // Passes the rows to `visit` one by one, which spares a second copy of a large result.
  void for_each_row(const std::string& sql, const std::function<void(Row&)>& visit);

  [[nodiscard]] ServerVersion version() const { return version_; }
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 private:
  Endpoint endpoint_;
  std::unique_ptr<::sql::Connection> connection_;
  ServerVersion version_;
};

}  // namespace rowcast
