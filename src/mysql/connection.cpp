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

#include "login.h"
#include "password_guard.h"

namespace rowcast {
namespace {

// Long enough for a catalogue read that waits behind DDL, and short enough to notice a dead link.
constexpr int kReadTimeoutSeconds = 60;

sql::ConnectOptionsMap options_for(const Endpoint& endpoint) {
  ::sql::ConnectOptionsMap options;
  const auto set_text = [&](const char* name, const std::string& value) {
    if (!value.empty()) options[name] = ::sql::SQLString(value);
  };
  set_text("hostName", "tcp://" + endpoint.address());
  set_text("userName", endpoint.user);
  set_text("password", endpoint.password);
  set_text("OPT_CHARSET_NAME", "utf8mb4");
  set_text("characterSetResults", "utf8mb4");
  options["OPT_CONNECT_TIMEOUT"] = static_cast<int>(endpoint.connect_timeout_seconds);
  options["OPT_READ_TIMEOUT"] = kReadTimeoutSeconds;
  options["OPT_LOCAL_INFILE"] = 0;
  set_text("preInit", kSessionSettings);
  const TlsOptions tls(endpoint);
  const PasswordGuard& guard = password_guard(tls.mode);
  set_text("defaultAuth", guard.first_plugin);
  set_text("readDefaultFile", guard.option_file);
  if (tls.enabled) {
    options["sslEnforce"] = true;
    options["sslVerify"] = tls.checks_host_name;
    set_text("sslCA", tls.ca_file);
    set_text("sslCAPath", tls.ca_directory);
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

Connection::Connection(const Endpoint& endpoint) : endpoint_(endpoint) {
  try {
    ::sql::ConnectOptionsMap options = options_for(endpoint);
    connection_.reset(get_driver_instance()->connect(options));
  } catch (const ::sql::SQLException& failure) {
    fail_login(endpoint, failure.getErrorCode(), failure.what());
  }
  version_ = ServerVersion::parse(query(kVersionQuery).at(0).at(0).value_or(""));
}

Connection::~Connection() = default;

std::vector<Connection::Row> Connection::query(const std::string& sql) {
  try {
    const std::unique_ptr<::sql::Statement> statement(connection_->createStatement());
    std::vector<Row> rows;
    for (bool more = statement->execute(sql); more; more = statement->getMoreResults()) {
      const std::unique_ptr<::sql::ResultSet> result(statement->getResultSet());
      const unsigned width = result->getMetaData()->getColumnCount();
      while (result->next()) {
        Row& row = rows.emplace_back(width);
        for (unsigned i = 0; i < width; ++i) {
          if (!result->isNull(i + 1)) row[i] = result->getString(i + 1).asStdString();
        }
      }
    }
    return rows;
  } catch (const ::sql::SQLException& failure) {
    const int code = failure.getErrorCode();
    if (is_lost_session(code)) {
      throw ConnectionLost("Lost the connection to {}: {}.", endpoint_.address(), failure.what());
    }
    throw QueryError(code, failure.what());
  }
}

}  // namespace rowcast
