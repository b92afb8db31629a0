#include "session_setup.h"

#include <fmt/format.h>
#include <openssl/x509.h>

#include <algorithm>

namespace rowcast {

// MySQL takes /*M! for a plain comment, and MariaDB does the same with the versions from 50700 to 99999.
const char* const SessionSetup::kFirstStatement =
    "SET NAMES utf8mb4, SESSION sql_mode = '', lc_messages = 'en_US', autocommit = 1, completion_type = 0, "
    "sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615, sql_big_selects = 1, "
    "sql_safe_updates = 0, sql_auto_is_null = 0, sql_buffer_result = 0, sql_quote_show_create = 1, "
    "wait_timeout = 2147483, net_read_timeout = 3600, net_write_timeout = 86400, lock_wait_timeout = 86400"
    " /*!50708 , max_execution_time = 0 */"
    " /*M!100101 , max_statement_time = 0 */"
    " /*M!100304 , idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0,"
    " idle_write_transaction_timeout = 0, system_versioning_asof = DEFAULT */";

SslMode Endpoint::tls_mode() const {
  if (ssl_ca.empty() && ssl_cert.empty()) return ssl;
  if (ssl == SslMode::kDisabled) {
    throw Error("ssl_ca and ssl_cert ask for TLS with {}, but ssl is DISABLED. Leave out one or the other.",
                address());
  }
  return std::max(ssl, ssl_ca.empty() ? SslMode::kRequired : SslMode::kVerifyCa);
}

SessionSetup::SessionSetup(const Endpoint& endpoint)
    : guard(password_guard(endpoint.tls_mode())),
      uses_tls(endpoint.tls_mode() != SslMode::kDisabled),
      checks_host_name(endpoint.tls_mode() == SslMode::kVerifyIdentity) {
  if (endpoint.tls_mode() < SslMode::kVerifyCa) return;
  ca_file = endpoint.ssl_ca;
  if (ca_file.empty()) ca_directory = X509_get_default_cert_dir();
}

const char* identity_query(ServerVersion version) {
  return version.mariadb ? "SELECT @@server_id, ''" : "SELECT @@server_id, @@server_uuid";
}

std::string identity_text(std::string_view server_id, std::string_view uuid) {
  return uuid.empty() ? fmt::format("server_id {}", server_id) : fmt::format("server_uuid {}", uuid);
}

}  // namespace rowcast
