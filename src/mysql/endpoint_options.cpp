#include "rowcast/mysql/endpoint_options.h"

#include <fmt/format.h>

#include <array>

#include "rowcast/base/address.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// Whether a JDBC key asks for a protection that `endpoint` would not have.
bool is_unmet_protection(std::string_view key, std::string_view value, const Endpoint& endpoint) {
  if (key == "trustcertificatekeystoreurl") return endpoint.ssl_ca.empty();
  if (key == "clientcertificatekeystoreurl") return endpoint.ssl_cert.empty();
  if (key == "tlsversions" || key == "enabledtlsprotocols")
    return value.find("1.2") == std::string_view::npos;
  if (key == "allowpublickeyretrieval") return equals_ignoring_case(value, "false");
  if (key == "fipscompliantjsse") return !equals_ignoring_case(value, "false");
  return key == "tlsciphersuites" || key == "enabledsslciphersuites" || key == "serverrsapublickeyfile" ||
         key == "socksproxyhost" || key == "socketfactory";
}

// Returns the TLS mode that the key asks for, if it does.
std::optional<SslMode> apply_jdbc_option(const Options& options, std::string_view option,
                                         std::string_view name, std::string_view value, Endpoint& endpoint) {
  const std::string key = to_ascii_lower(name);
  const std::string subject = fmt::format("{} in {}", name, option);
  const auto is_on = [&] {  // The JDBC driver also takes yes and no.
    constexpr OptionSpec kBoolean{.type = OptionType::kChoice, .values = "true|false|yes|no"};
    const std::string word = checked_value(kBoolean, value, subject);
    return word == "true" || word == "yes";
  };
  if (key == "connecttimeout") {
    constexpr OptionSpec kMilliseconds{.type = OptionType::kNumber, .max = INT32_MAX};
    const auto milliseconds = std::stoul(checked_value(kMilliseconds, value, subject));
    endpoint.connect_timeout_seconds = static_cast<unsigned>((milliseconds + 999) / 1000);
  } else if (key == "sslmode") {
    return options.choice<SslMode>("ssl", checked_value(*options.table().find("ssl").spec, value, subject));
  } else if (key == "usessl") {
    return is_on() ? SslMode::kPreferred : SslMode::kDisabled;
  } else if (key == "requiressl") {
    if (is_on()) return SslMode::kRequired;
  } else if (key == "verifyservercertificate") {
    if (is_on()) return SslMode::kVerifyCa;
  } else if (is_unmet_protection(key, value, endpoint)) {
    throw Error(
        "{} asks for a protection that rowcast cannot give in that way. Remove it, and use ssl with PEM "
        "files in ssl_ca, ssl_cert and ssl_key.",
        subject);
  } else {
    log::warn_once(fmt::format("{} has no effect: rowcast does not use JDBC.", subject));
  }
  return std::nullopt;
}

// Returns the strictest TLS mode that they ask for.
std::optional<SslMode> apply_jdbc_options(const Options& options, const std::string& option,
                                          Endpoint& endpoint) {
  std::optional<SslMode> strictest;
  const std::string text = options.text(option);
  for (const std::string_view pair : split_list(text, '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) throw Error("{} must have the form key=value&key=value.", option);
    strictest = std::max(strictest, apply_jdbc_option(options, option, trim(pair.substr(0, equals)),
                                                      trim(pair.substr(equals + 1)), endpoint));
  }
  return strictest;
}

Endpoint with_address(Endpoint endpoint, std::string_view text, std::string_view option) {
  const std::optional<Address> address = parse_address(text);
  // The value is not shown, since a URL may hold a password.
  if (!address || address->host.find_first_of("\"' \t#;=") != std::string::npos) {
    throw Error(
        "{} must be HOST, HOST:PORT or [IPV6]:PORT, or several with commas, and nothing else: no URL, "
        "quotes or comment. A port is from 1 to 65535.",
        option);
  }
  endpoint.host = address->host;
  endpoint.port = address->port.value_or(endpoint.port);
  return endpoint;
}

// Returns "replication_" if the options with that prefix name the source, and otherwise nothing.
std::string source_prefix(const Options& options) {
  if (options.given("replication_host") != options.given("replication_user")) {
    throw Error("replication_host and replication_user go together. Give both, or use host and user.");
  }
  if (options.given("replication_host")) return "replication_";
  for (const char* name :
       {"replication_port", "replication_password", "replication_ssl", "replication_jdbc_options"}) {
    if (options.given(name)) log::warn_once(fmt::format("{} has no effect without replication_host.", name));
  }
  return "";
}

SslMode ssl_of(const Options& options, const std::string& prefix) {
  return options.choice<SslMode>(options.given(prefix + "ssl") ? prefix + "ssl" : "ssl");
}

// The files of ssl_ca and ssl_cert are shared, so one server can do without them if another uses them.
bool uses_tls_for_another_role(const Options& options, const std::string& prefix) {
  return std::ranges::any_of(
      std::array<std::string, 3>{"", "replication_", "schema_"}, [&](const auto& role) {
        return role != prefix && options.given(role + "user") && ssl_of(options, role) != SslMode::kDisabled;
      });
}

std::vector<Endpoint> endpoints_under(const std::string& prefix, const Options& options) {
  Endpoint common;
  common.port = static_cast<std::uint16_t>(options.number(prefix + "port"));
  common.user = options.text(prefix + "user");
  common.password = options.text(prefix + "password");
  common.ssl = ssl_of(options, prefix);
  if (common.ssl != SslMode::kDisabled || !uses_tls_for_another_role(options, prefix)) {
    common.ssl_ca = options.text("ssl_ca");
    common.ssl_cert = options.text("ssl_cert");
    common.ssl_key = options.text("ssl_key");
  }
  if (!common.ssl_key.empty() && common.ssl_cert.empty())
    throw Error("ssl_key needs its certificate. Add --ssl_cert=FILE.");
  if (common.user.empty()) {
    throw Error("No user is given. Add --host=HOST --user=NAME --password=TEXT, or see rowcast --help.");
  }
  const std::optional<SslMode> of_jdbc = apply_jdbc_options(options, prefix + "jdbc_options", common);
  const bool is_ssl_given = options.given(prefix + "ssl") || options.given("ssl");
  if (of_jdbc) common.ssl = is_ssl_given ? std::max(common.ssl, *of_jdbc) : *of_jdbc;

  const std::string option = prefix + "host";
  const std::string hosts = options.text(option);
  std::vector<Endpoint> endpoints;
  for (const std::string_view address : split_list(hosts, ',')) {
    Endpoint& endpoint = endpoints.emplace_back(with_address(common, address, option));
    endpoint.ssl = endpoint.tls_mode();
  }
  if (endpoints.empty()) throw Error("{} names no server. Write --{}=HOST.", option, option);
  return endpoints;
}

}  // namespace

std::vector<Endpoint> source_endpoints(const Options& options) {
  return endpoints_under(source_prefix(options), options);
}

std::vector<Endpoint> state_endpoints(const Options& options) { return endpoints_under("", options); }

std::optional<Endpoint> schema_endpoint(const Options& options) {
  if (options.given("schema_host") != options.given("schema_user")) {
    throw Error(
        "schema_host and schema_user go together. Give both, or neither to read definitions from the "
        "source.");
  }
  return options.given("schema_host") ? std::optional(endpoints_under("schema_", options).front())
                                      : std::nullopt;
}

}  // namespace rowcast
