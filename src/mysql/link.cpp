#include "rowcast/mysql/link.h"

#include <mysql.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "login.h"
#include "password_guard.h"
#include "rowcast/binlog/event.h"

namespace rowcast {

void Link::Close::operator()(st_mysql* handle) const { mysql_close(handle); }
void Link::Close::operator()(st_mysql_res* result) const { mysql_free_result(result); }

Link::Link(const Endpoint& endpoint, unsigned timeout_seconds)
    : address_(endpoint.address()), handle_(mysql_init(nullptr)) {
  MYSQL* const link = handle_.get();
  if (link == nullptr) throw std::bad_alloc();
  const auto set_text = [&](mysql_option option, const std::string& value) {
    if (!value.empty()) mysql_options(link, option, value.c_str());
  };
  const unsigned tcp = MYSQL_PROTOCOL_TCP;
  const unsigned off = 0;
  const std::size_t largest_packet = kMaxEventBytes;
  mysql_options(link, MYSQL_OPT_PROTOCOL, &tcp);
  mysql_options(link, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(link, MYSQL_OPT_CONNECT_TIMEOUT, &endpoint.connect_timeout_seconds);
  mysql_options(link, MYSQL_OPT_READ_TIMEOUT, &timeout_seconds);
  mysql_options(link, MYSQL_OPT_WRITE_TIMEOUT, &timeout_seconds);
  mysql_options(link, MYSQL_OPT_MAX_ALLOWED_PACKET, &largest_packet);
  set_text(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  set_text(MYSQL_INIT_COMMAND, kSessionSettings);
  const TlsOptions tls(endpoint);
  const PasswordGuard& guard = password_guard(tls.mode);
  set_text(MYSQL_DEFAULT_AUTH, guard.first_plugin);
  set_text(MARIADB_OPT_RESTRICTED_AUTH, guard.allowed_plugins);
  if (tls.enabled) {
    mysql_options(link, MYSQL_OPT_SSL_ENFORCE, &tls.enabled);
    mysql_options(link, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &tls.checks_host_name);
    set_text(MYSQL_OPT_SSL_CA, tls.ca_file);
    set_text(MYSQL_OPT_SSL_CAPATH, tls.ca_directory);
    set_text(MYSQL_OPT_SSL_CERT, endpoint.ssl_cert);
    set_text(MYSQL_OPT_SSL_KEY, endpoint.ssl_key);
  }
  if (mysql_real_connect(link, endpoint.host.c_str(), endpoint.user.c_str(), endpoint.password.c_str(),
                         nullptr, endpoint.port, nullptr, CLIENT_FOUND_ROWS) == nullptr) {
    fail_login(endpoint, mysql_errno(link), mysql_error(link));
  }
  version_ = ServerVersion::parse(query(kVersionQuery).at(0).at(0).value_or(""));
  socket_ = ::dup(mysql_get_socket(link));
  probe_idle_socket();
}

// A statement may rightly take hours, so only the kernel's probes can tell that the server has vanished. By
// default they begin after two hours.
void Link::probe_idle_socket() const {
  for (const auto& [option, value] :
       {std::pair(TCP_KEEPIDLE, 15), std::pair(TCP_KEEPINTVL, 5), std::pair(TCP_KEEPCNT, 3)}) {
    ::setsockopt(socket_, IPPROTO_TCP, option, &value, sizeof value);
  }
}

Link::~Link() {
  if (result_) interrupt();  // Or the library would read all that is left of it.
  ::close(socket_);
}

void Link::execute(std::string_view sql) {
  result_.reset();
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail();
  if (mysql_field_count(handle_.get()) == 0) return;
  result_.reset(mysql_use_result(handle_.get()));
  if (!result_) fail();
}

bool Link::fetch(Row& row) {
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

std::vector<Connection::Row> Link::query(std::string_view sql) {
  execute(sql);
  std::vector<Connection::Row> rows;
  for (Row row; fetch(row);) {
    Connection::Row& kept = rows.emplace_back(row.width);
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (row.values[i] != nullptr) kept[i].emplace(row.values[i], row.sizes[i]);
    }
  }
  return rows;
}

std::uint64_t Link::matched_rows() const { return mysql_affected_rows(handle_.get()); }

void Link::require_server(const std::string& identity) {
  const Connection::Row row = query(identity_query(version_)).at(0);
  if (identity_text(row.at(0).value_or(""), row.at(1).value_or("")) != identity) {
    throw ConnectionLost("{} is no longer the server with {}.", address_, identity);
  }
}

void Link::interrupt() const { ::shutdown(socket_, SHUT_RDWR); }

void Link::fail() const {
  const unsigned code = mysql_errno(handle_.get());
  if (is_lost_session(code)) {
    throw ConnectionLost("Lost the connection to {}: {}.", address_, mysql_error(handle_.get()));
  }
  throw QueryError(static_cast<int>(code), mysql_error(handle_.get()));
}

}  // namespace rowcast
