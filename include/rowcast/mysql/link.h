#pragma once
#include <memory>
#include <string>

#include "rowcast/mysql/connection.h"

struct st_mysql;
struct st_mysql_res;

namespace rowcast {

// A session of the C client, for what the connector cannot do: streaming, and being cut from another thread.
// It starts with the settings of a Connection. Failures throw ConnectionLost or QueryError.
class Link {
 public:
  struct Row {
    const char* const* values = nullptr;  // A null pointer stands for NULL.
    const unsigned long* sizes = nullptr;
    std::size_t width = 0;
  };

  // A read that lasts `timeout_seconds` loses the link; 0 is no limit.
  Link(const Endpoint& endpoint, unsigned timeout_seconds);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Starts one statement. Rows that were left of the one before are dropped.
  void execute(std::string_view sql);
  // The next row holds until the next call. False at the end.
  bool fetch(Row& row);
  std::vector<Connection::Row> query(std::string_view sql);
  // By the last statement, changed or not.
  [[nodiscard]] std::uint64_t matched_rows() const;

  // A name or a proxy can lead to another server from one connection to the next.
  void require_server(const std::string& identity);
  // Makes every call fail from now on. Any thread may call it.
  void interrupt() const;

  [[nodiscard]] ServerVersion version() const { return version_; }
  [[nodiscard]] st_mysql* handle() const { return handle_.get(); }
  [[nodiscard]] int socket() const { return socket_; }

 private:
  struct Close {
    void operator()(st_mysql* handle) const;
    void operator()(st_mysql_res* result) const;
  };

  void probe_idle_socket() const;
  [[noreturn]] void fail() const;

  std::string address_;
  std::unique_ptr<st_mysql, Close> handle_;
  std::unique_ptr<st_mysql_res, Close> result_;
  int socket_ = -1;  // A duplicate, because the library closes its own when a read fails.
  ServerVersion version_;
};

}  // namespace rowcast
