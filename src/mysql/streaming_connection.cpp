#include "rowcast/mysql/streaming_connection.h"

#include <mysql.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client_errors.h"
#include "rowcast/binlog/event.h"
#include "session_setup.h"
#include "unused_authorities.h"

namespace rowcast {

void StreamingConnection::Close::operator()(st_mysql* handle) const { mysql_close(handle); }
void StreamingConnection::Close::operator()(st_mysql_res* result) const { mysql_free_result(result); }

StreamingConnection::StreamingConnection(const Endpoint& endpoint, unsigned timeout_seconds)
    : address_(endpoint.address()), handle_(mysql_init(nullptr)) {
  MYSQL* const client = handle_.get();
  if (client == nullptr) throw std::bad_alloc();
  const auto set_text = [&](mysql_option option, const std::string& value) {
    if (!value.empty()) mysql_options(client, option, value.c_str());
  };
  const unsigned tcp = MYSQL_PROTOCOL_TCP;
  const unsigned off = 0;
  const std::size_t largest_packet = kMaxEventBytes;
  mysql_options(client, MYSQL_OPT_PROTOCOL, &tcp);
  mysql_options(client, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(client, MYSQL_OPT_CONNECT_TIMEOUT, &endpoint.connect_timeout_seconds);
  mysql_options(client, MYSQL_OPT_READ_TIMEOUT, &timeout_seconds);
  mysql_options(client, MYSQL_OPT_WRITE_TIMEOUT, &timeout_seconds);
  mysql_options(client, MYSQL_OPT_MAX_ALLOWED_PACKET, &largest_packet);
  set_text(MYSQL_SET_CHARSET_NAME, SessionSetup::kCharset);
  set_text(MYSQL_INIT_COMMAND, SessionSetup::kFirstStatement);
  const SessionSetup setup(endpoint);
  set_text(MYSQL_DEFAULT_AUTH, setup.guard.first_plugin);
  set_text(MARIADB_OPT_RESTRICTED_AUTH, setup.guard.allowed_plugins);
  if (setup.uses_tls) {
    mysql_options(client, MYSQL_OPT_SSL_ENFORCE, &setup.uses_tls);
    mysql_options(client, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &setup.checks_host_name);
    set_text(MYSQL_OPT_SSL_CA, setup.ca_file);
    set_text(MYSQL_OPT_SSL_CAPATH, setup.ca_directory);
    set_text(MYSQL_OPT_SSL_CERT, endpoint.ssl_cert);
    set_text(MYSQL_OPT_SSL_KEY, endpoint.ssl_key);
  }
  const WithoutUnusedAuthorities quick(endpoint);
  if (mysql_real_connect(client, endpoint.host.c_str(), endpoint.user.c_str(), endpoint.password.c_str(),
                         nullptr, endpoint.port, nullptr, CLIENT_FOUND_ROWS) == nullptr) {
    fail_login(endpoint, mysql_errno(client), mysql_error(client));
  }
  version_ = ServerVersion::parse(query(SessionSetup::kVersionQuery).at(0).at(0).value_or(""));
  socket_ = ::dup(mysql_get_socket(client));
  probe_idle_socket();
}

// A statement may rightly take hours, so only the kernel's probes can tell that the server has vanished. By
// default they begin after two hours.
void StreamingConnection::probe_idle_socket() const {
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 15), std::pair(TCP_KEEPINTVL, 5), std::pair(TCP_KEEPCNT, 3)}) {
    ::setsockopt(socket_, IPPROTO_TCP, option, &value, sizeof value);
  }
}

StreamingConnection::~StreamingConnection() {
  if (result_) interrupt();  // The library would otherwise read the rest of the result.
  ::close(socket_);
}

void StreamingConnection::execute(std::string_view sql) {
  result_.reset();
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail();
  if (mysql_field_count(handle_.get()) == 0) return;
  result_.reset(mysql_use_result(handle_.get()));
  if (!result_) fail();
}

bool StreamingConnection::fetch(Row& row) {
  if (!result_) return false;
  row.values = mysql_fetch_row(result_.get());
  if (row.values != nullptr) {
    row.sizes = mysql_fetch_lengths(result_.get());
    row.width = mysql_num_fields(result_.get());
    return true;
  }
  if (mysql_errno(handle_.get()) != 0) fail();
  result_.reset();
  return false;
}

std::vector<Connection::Row> StreamingConnection::query(std::string_view sql) {
  std::vector<Connection::Row> rows;
  for_each_row(sql, [&](Connection::Row& row) { rows.push_back(std::move(row)); });
  return rows;
}

void StreamingConnection::for_each_row(std::string_view sql,
                                       const std::function<void(Connection::Row&)>& visit) {
  execute(sql);
  for (Row row; fetch(row);) {
    Connection::Row kept(row.width);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (row.values[i] != nullptr) kept[i].emplace(row.values[i], row.sizes[i]);
    }
    visit(kept);
  }
}

std::uint64_t StreamingConnection::matched_rows() const { return mysql_affected_rows(handle_.get()); }

void StreamingConnection::require_server(const std::string& identity) {
  const Connection::Row row = query(identity_query(version_)).at(0);
  if (identity_text(row.at(0).value_or(""), row.at(1).value_or("")) != identity) {
    throw ConnectionLost("{} is no longer the server with {}.", address_, identity);
  }
}

void StreamingConnection::interrupt() const { ::shutdown(socket_, SHUT_RDWR); }

void StreamingConnection::fail() const {
  fail_statement(address_, mysql_errno(handle_.get()), mysql_error(handle_.get()));
}

}  // namespace rowcast
