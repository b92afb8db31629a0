#pragma once
#include <httplib.h>

#include <span>

#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// Requests to ClickHouse over HTTP that depend on no default of the account's profile.
// It throws what Dialect::execute() throws.
class ClickhouseConnection {
 public:
  struct Setting {
    std::string_view name;
    std::string_view value;
    bool is_vital = false;  // Without it, rows could be lost or wrong with no error.
  };

  explicit ClickhouseConnection(const Url& url);

  void execute(const std::string& statement);
  Rows query(const std::string& statement);
  void stream(const std::string& statement, const RowVisitor& visit);

 private:
  void adopt(std::span<const Setting> settings);
  std::string post(const std::string& statement, const std::string& path);
  [[nodiscard]] std::string body_of(httplib::Result result) const;
  [[noreturn]] void fail(int status, int code, std::string_view answer) const;

  std::string shown_;
  std::unique_ptr<httplib::ClientImpl> client_;  // httplib::Client's own parser refuses most IPv6 addresses.
  std::string path_ = "/?max_query_size=1073741824&wait_end_of_query=1";
};

}  // namespace rowcast::sql
