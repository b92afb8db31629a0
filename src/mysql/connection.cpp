#include "rowcast/mysql/connection.h"

#include <cppconn/connection.h>
#include <cppconn/driver.h>
#include <cppconn/exception.h>
#include <cppconn/resultset.h>
#include <cppconn/resultset_metadata.h>
#include <cppconn/statement.h>
#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>

#include "client_errors.h"
#include "session_setup.h"
#include "unused_authorities.h"

namespace rowcast {
namespace {

sql::ConnectOptionsMap options_for(const Endpoint& endpoint, std::chrono::seconds timeout) {
  ::sql::ConnectOptionsMap options;
  const auto set_text = [&](const char* name, const std::string& value) {
    if (!value.empty()) options[name] = ::sql::SQLString(value);
  };
  set_text("hostName", "tcp://" + endpoint.address());
  set_text("userName", endpoint.user);
  set_text("password", endpoint.password);
  set_text("OPT_CHARSET_NAME", SessionSetup::kCharset);
  set_text("characterSetResults", SessionSetup::kCharset);
  options["OPT_CONNECT_TIMEOUT"] = static_cast<int>(endpoint.connect_timeout_seconds);
  options["OPT_READ_TIMEOUT"] = static_cast<int>(timeout.count());
  options["OPT_WRITE_TIMEOUT"] = static_cast<int>(timeout.count());
  options["OPT_LOCAL_INFILE"] = 0;
  set_text("preInit", SessionSetup::kFirstStatement);
  const SessionSetup setup(endpoint);
  set_text("defaultAuth", setup.guard.first_plugin);
  set_text("readDefaultFile", setup.guard.option_file);
  if (setup.uses_tls) {
    options["sslEnforce"] = true;
    options["sslVerify"] = setup.checks_host_name;
    set_text("sslCA", setup.ca_file);
    set_text("sslCAPath", setup.ca_directory);
    set_text("sslCert", endpoint.ssl_cert);
    set_text("sslKey", endpoint.ssl_key);
  }
  return options;
}

}  // namespace

std::string Endpoint::address() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool QueryError::is_missing_table() const { return code_ == ER_NO_SUCH_TABLE || code_ == ER_BAD_DB_ERROR; }

bool QueryError::is_deadlock() const { return code_ == ER_LOCK_DEADLOCK; }

bool QueryError::is_read_only() const {
  return code_ == ER_OPTION_PREVENTS_STATEMENT || code_ == ER_READ_ONLY_MODE;
}

bool QueryError::may_pass() const {
  return is_deadlock() || code_ == ER_LOCK_WAIT_TIMEOUT || code_ == ER_TABLE_DEF_CHANGED;
}

Connection::Connection(const Endpoint& endpoint, std::chrono::seconds timeout) : endpoint_(endpoint) {
  try {
    // The connector does not guard the making of its driver against a second thread.
    static ::sql::Driver* const driver = get_driver_instance();
    ::sql::ConnectOptionsMap options = options_for(endpoint, timeout);
    const WithoutUnusedAuthorities quick(endpoint);
    connection_.reset(driver->connect(options));
  } catch (const ::sql::SQLException& failure) {
    fail_login(endpoint, failure.getErrorCode(), failure.what());
  }
  version_ = ServerVersion::parse(query(SessionSetup::kVersionQuery).at(0).at(0).value_or(""));
}

Connection::~Connection() = default;

std::vector<Connection::Row> Connection::query(const std::string& sql) {
  std::vector<Row> rows;
  for_each_row(sql, [&](Row& row) { rows.push_back(std::move(row)); });
  return rows;
}

void Connection::for_each_row(const std::string& sql, const std::function<void(Row&)>& visit) {
  try {
    const std::unique_ptr<::sql::Statement> statement(connection_->createStatement());
    for (bool more = statement->execute(sql); more; more = statement->getMoreResults()) {
      const std::unique_ptr<::sql::ResultSet> result(statement->getResultSet());
      const unsigned width = result->getMetaData()->getColumnCount();
      while (result->next()) {
        Row row(width);
        for (unsigned i = 0; i < width; ++i) {
          if (!result->isNull(i + 1)) row[i] = result->getString(i + 1).asStdString();
        }
        visit(row);
      }
    }
  } catch (const ::sql::SQLException& failure) {
    fail_statement(endpoint_.address(), failure.getErrorCode(), failure.what());
  }
}

}  // namespace rowcast
