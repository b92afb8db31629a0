#include "client_errors.h"

#include <errmsg.h>
#include <fmt/format.h>
#include <mysqld_error.h>
#include <openssl/x509.h>

#include <algorithm>

#include "password_guard.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

bool is_connection_error(unsigned code) {
  constexpr unsigned kMariadbConnectionKilled = 1927;
  constexpr unsigned kMysqlOfflineMode = 3032;
  constexpr unsigned kTransient[] = {CR_UNKNOWN_ERROR,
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
  return std::ranges::find(kTransient, code) != std::end(kTransient);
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

void fail_statement(const std::string& address, unsigned code, const std::string& message) {
  constexpr unsigned kIdleTooLong = 4031;
  if (is_connection_error(code) || code == CR_SSL_CONNECTION_ERROR || code == kIdleTooLong)
    throw ConnectionLost("Lost the connection to {}: {}.", address, message);
  throw QueryError(static_cast<int>(code), message);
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
  // MariaDB has no code for this, and names the variable in the text of an ordinary refusal.
  if (code == kMysqlSecureTransportRequired || mentions_any(message, {"require_secure_transport"})) {
    throw Error("{} has require_secure_transport=ON, so a login needs TLS. Set ssl=REQUIRED.",
                endpoint.address());
  }
  if (in_tls || is_connection_error(code)) {
    const std::string text =
        fmt::format("Cannot connect to {}: {}. Check host and port, and that the server is running.",
                    endpoint.address(), message);
    if (code == ER_CON_COUNT_ERROR || code == ER_TOO_MANY_USER_CONNECTIONS || code == ER_USER_LIMIT_REACHED)
      throw TooManyConnections("{}", text);
    throw ConnectionLost("{}", text);
  }
  if (code == ER_ACCESS_DENIED_ERROR) {
    throw Error(
        "Access denied: {} refused the login of {}. Check user, password and ssl, and the hosts that the "
        "account allows.",
        endpoint.address(), endpoint.user);
  }
  throw Error("{} refused the login: {}. Check the account on the server.", endpoint.address(), message);
}

}  // namespace rowcast
