#include "login.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>
#include <openssl/x509.h>

#include <algorithm>

#include "password_guard.h"

namespace rowcast {
namespace {

bool is_connection_error(unsigned code) {
  constexpr unsigned kMariadbConnectionKilled = 1927;
  constexpr unsigned kMysqlOfflineMode = 3032;
  constexpr unsigned kPassing[] = {CR_UNKNOWN_ERROR,
                                   CR_CONNECTION_ERROR,
                                   CR_CONN_HOST_ERROR,
                                   CR_IPSOCK_ERROR,
                                   CR_UNKNOWN_HOST,
                                   CR_SERVER_GONE_ERROR,
                                   CR_SERVER_LOST,
                                   CR_SERVER_HANDSHAKE_ERR,
                                   CR_SERVER_LOST_EXTENDED,
                                   CR_MALFORMED_PACKET,
                                   CR_AUTH_PLUGIN_ERR,
                                   ER_CON_COUNT_ERROR,
                                   ER_SERVER_SHUTDOWN,
                                   ER_QUERY_INTERRUPTED,
                                   ER_NET_READ_ERROR,
                                   ER_NET_READ_INTERRUPTED,
                                   ER_NET_ERROR_ON_WRITE,
                                   ER_NET_WRITE_INTERRUPTED,
                                   ER_TOO_MANY_USER_CONNECTIONS,
                                   ER_USER_LIMIT_REACHED,
                                   kMariadbConnectionKilled,
                                   kMysqlOfflineMode};
  return std::ranges::find(kPassing, code) != std::end(kPassing);
}

bool mentions_any(std::string_view message, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(
      phrases, [&](std::string_view phrase) { return message.find(phrase) != std::string_view::npos; });
}

bool is_verdict_on_certificate(std::string_view message) {
  for (long verdict = X509_V_ERR_UNSPECIFIED; verdict <= X509_V_ERR_EC_KEY_EXPLICIT_PARAMS; ++verdict) {
    if (message.ends_with(X509_verify_cert_error_string(verdict))) return true;
  }
  return false;
}

// A link that breaks during the handshake has the same code as a refusal, so only the text tells them apart.
void fail_if_tls_is_refused(const Endpoint& endpoint, std::string_view message) {
  // For a broken link the connector reports what OpenSSL thought of the certificate, even if nobody asked.
  if (endpoint.tls_mode() < SslMode::kVerifyCa && is_verdict_on_certificate(message)) return;
  if (mentions_any(message, {"certificate", "No such file", "Permission denied", "key values", "PEM"})) {
    throw Error(
        "TLS with {} failed: {}. Check that ssl_ca is the certificate of the server's authority, that "
        "ssl_cert "
        "and ssl_key are a readable pair and, for VERIFY_IDENTITY, that the server's certificate names the "
        "host.",
        endpoint.address(), message);
  }
  if (mentions_any(message, {"protocol", "version", "handshake failure", "too small", "legacy"})) {
    throw Error(
        "TLS with {} failed: {}. The server's TLS is too old: give it TLS 1.2 or newer, or set ssl=DISABLED "
        "to "
        "do without.",
        endpoint.address(), message);
  }
}

}  // namespace

// MySQL takes /*M! for a plain comment, and MariaDB does the same with the versions from 50700 to 99999.
const char* const kSessionSettings =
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

TlsOptions::TlsOptions(const Endpoint& endpoint)
    : mode(endpoint.tls_mode()),
      enabled(mode != SslMode::kDisabled),
      checks_host_name(mode == SslMode::kVerifyIdentity) {
  if (mode < SslMode::kVerifyCa) return;
  ca_file = endpoint.ssl_ca;
  if (ca_file.empty()) ca_directory = X509_get_default_cert_dir();
}

bool is_lost_session(unsigned code) {
  constexpr unsigned kIdleTooLong = 4031;
  return is_connection_error(code) || code == CR_SSL_CONNECTION_ERROR || code == kIdleTooLong;
}

void fail_login(const Endpoint& endpoint, unsigned code, std::string_view message) {
  constexpr unsigned kMysqlSecureTransportRequired = 3159;
  const bool in_tls = code == CR_SSL_CONNECTION_ERROR;
  if (in_tls) fail_if_tls_is_refused(endpoint, message);
  if (code == kServerOffersNoTls ||
      (code == CR_PLUGIN_NOT_ALLOWED && endpoint.tls_mode() >= SslMode::kRequired)) {
    throw Error(
        "{} offers no TLS, which ssl, ssl_ca or ssl_cert asks for, so it was sent no password. Turn TLS on "
        "there, or leave out those options.",
        endpoint.address());
  }
  if (!missing_login_plugin().empty()) {
    throw Error(
        "{} wants {} to log in with the plug-in {:.64}, which the client library lacks. Install it for "
        "libmariadb, or give the account another plug-in with ALTER USER.",
        endpoint.address(), endpoint.user, missing_login_plugin());
  }
  if (code == CR_PLUGIN_NOT_ALLOWED) {
    throw Error(
        "{} asks for the password as plain text, as mysql_clear_password and PAM do, over a link without "
        "TLS, "
        "so it was not sent. Turn TLS on there, and leave out ssl=DISABLED.",
        endpoint.address());
  }
  // MariaDB says so in the text of an ordinary refusal.
  if (code == kMysqlSecureTransportRequired || mentions_any(message, {"require_secure_transport"})) {
    throw Error("{} has require_secure_transport=ON, so a login needs TLS. Set ssl=REQUIRED.",
                endpoint.address());
  }
  if (in_tls || is_connection_error(code)) {
    throw ConnectionLost("Cannot connect to {}: {}. Check host and port, and that the server is running.",
                         endpoint.address(), message);
  }
  if (code == ER_ACCESS_DENIED_ERROR) {
    throw Error(
        "Access denied: {} refused the login of {}. Check user, password and ssl, and the hosts that the "
        "account allows.",
        endpoint.address(), endpoint.user);
  }
  throw Error("{} refused the login: {}. Check the account on the server.", endpoint.address(), message);
}

const char* identity_query(ServerVersion version) {
  return version.mariadb ? "SELECT @@server_id, ''" : "SELECT @@server_id, @@server_uuid";
}

std::string identity_text(std::string_view server_id, std::string_view uuid) {
  return uuid.empty() ? fmt::format("server_id {}", server_id) : fmt::format("server_uuid {}", uuid);
}

}  // namespace rowcast
