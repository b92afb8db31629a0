#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/mysql/connection.h"

struct st_mysql;
struct st_mysql_res;

namespace rowcast {

// A session through libmariadb, for what Connector/C++ cannot do or does slower: reading the binlog,
// streaming a snapshot's rows without copies, bulk writes that may take hours, and being cut from another
// thread. Plain queries belong here only if they need the same session. It starts as a Connection does.
// Failures throw ConnectionLost or QueryError.
class StreamingConnection {
 public:
  struct Row {
    const char* const* values = nullptr;  // A null pointer stands for NULL.
    const unsigned long* sizes = nullptr;
    std::size_t width = 0;
  };

  // A read that lasts `timeout_seconds` loses the connection; 0 is no limit.
  StreamingConnection(const Endpoint& endpoint, unsigned timeout_seconds);
  StreamingConnection(const StreamingConnection&) = delete;
  StreamingConnection& operator=(const StreamingConnection&) = delete;
  ~StreamingConnection();

  // Starts one statement. Rows that were left of the one before are dropped.
  void execute(std::string_view sql);
  // Returns false at the end. The row is valid until the next call.
  bool fetch(Row& row);
  std::vector<Connection::Row> query(std::string_view sql);
  void for_each_row(std::string_view sql, const std::function<void(Connection::Row&)>& visit);
  // Counts the rows that the last statement matched, whether it changed them or not.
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
  int socket_ = -1;  // This is a duplicate, because the library closes its own when a read fails.
  ServerVersion version_;
};

}  // namespace rowcast
