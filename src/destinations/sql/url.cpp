#include "rowcast/destinations/sql/url.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rowcast/base/address.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/connection.h"

namespace rowcast::sql {
namespace {

[[noreturn]] void refuse_url() {
  std::vector<std::string_view> servers;
  std::vector<std::string_view> files;
  for (const DialectKind* dialect : registered_dialects())
    (dialect->is_file ? files : servers).push_back(dialect->schemes.front());
  throw Error(
      "sql_url must be {}://USER:PASSWORD@HOST:PORT[/DATABASE], the same with {}, or {}:PATH. In a name or a "
      "password, write / ? @ & = as %2F %3F %40 %26 %3D, or use sql_password.",
      servers.front(), fmt::join(std::span(servers).subspan(1), " or "), fmt::join(files, ":PATH or "));
}

const DialectKind& dialect_of_scheme(const std::string& scheme) {
  for (const DialectKind* dialect : registered_dialects()) {
    if (std::ranges::count(dialect->schemes, scheme) > 0) return *dialect;
  }
  refuse_url();
}

// Removes and returns what follows the first `sign`.
std::string_view cut_after(std::string_view& text, char sign) {
  const std::size_t at = text.find(sign);
  return at == std::string_view::npos ? "" : std::exchange(text, text.substr(0, at)).substr(at + 1);
}

bool sets_password(std::string_view text) {
  return mentions_any(to_ascii_lower(text), {"password=", "pwd="});
}

// Messages and the clients' own errors show these parts, so none may hold the rest of a mistyped login.
void refuse_stray_password(std::string_view host, std::string_view database, std::string_view settings) {
  const bool is_ipv6 = host.starts_with('[') && host.ends_with(']');
  if (host.find_first_of(is_ipv6 ? "#;&= " : "#;&= :") != std::string_view::npos ||
      database.find_first_of("@=") != std::string_view::npos)
    refuse_url();
  for (std::string_view name : split_list(settings, '&')) {
    const std::string_view value = cut_after(name, '=');
    if (name == "password" || name == "sslpassword") continue;
    const bool may_have_at = name == "user" || value.starts_with('/');
    if (name.find('@') != std::string_view::npos || sets_password(value) ||
        (!may_have_at && value.find('@') != std::string_view::npos))
      refuse_url();
  }
}

// `rest` follows the scheme's colon. It is a path as the system takes it, with no escapes.
Url url_of_file(const DialectKind& dialect, std::string_view rest) {
  const bool has_slashes = rest.starts_with("//");
  if (has_slashes) rest.remove_prefix(2);
  if (rest.empty()) refuse_url();  // An empty path would open a database that vanishes.
  const std::size_t at = rest.find('@');
  if (sets_password(rest) || (has_slashes && at != std::string_view::npos && rest.find(':') < at)) {
    throw Error("sql_url for {} is {}:PATH, with no login and no settings.", dialect.title,
                dialect.schemes.front());
  }
  return {.dialect = &dialect, .database = std::string(rest)};
}

Url url_of_server(const DialectKind& dialect, const UrlParts& parts) {
  const std::optional<Address> address = parse_address(parts.hosts);
  if (!address) refuse_url();
  const std::string settings = parts.query.value_or("");
  refuse_stray_password(parts.hosts.starts_with('[') ? '[' + address->host + ']' : address->host, parts.path,
                        settings);
  std::string_view user = parts.login;
  const std::string_view password = cut_after(user, ':');
  Url url{.dialect = &dialect,
          .host = percent_decoded(address->host),
          .port = address->port.value_or(dialect.default_port),
          .user = percent_decoded(user),
          .password = percent_decoded(password),
          .database = percent_decoded(parts.path)};
  for (std::string_view name : split_list(settings, '&')) {
    const std::string_view value = cut_after(name, '=');
    url.settings[std::string(name)] = percent_decoded(value);
  }
  if (auto given = url.settings.extract("user")) url.user = given.mapped();
  if (auto given = url.settings.extract("password")) url.password = given.mapped();
  if (url.user.find(':') != std::string::npos || sets_password(url.user)) refuse_url();
  return url;
}

}  // namespace

Url Url::parse(std::string_view text) {
  if (text.starts_with("jdbc:")) text.remove_prefix(5);
  std::string_view scheme = text;
  const std::string_view rest = cut_after(scheme, ':');
  const DialectKind& dialect = dialect_of_scheme(to_ascii_lower(scheme));
  if (dialect.is_file) return url_of_file(dialect, rest);
  const std::optional<UrlParts> parts = rest.starts_with("//") ? parse_url(text) : std::nullopt;
  if (!parts) refuse_url();
  return url_of_server(dialect, *parts);
}

void Url::refuse_settings(std::string_view known) {
  throw Error(
      "sql_url has a setting that its kind of target does not take. It takes {}. Write & in a password as "
      "%26.",
      known);
}

std::string Url::shown() const {
  const std::string_view scheme = dialect->schemes.front();
  if (dialect->is_file) return fmt::format("{}:{}", scheme, database);
  return fmt::format("{}://{}/{}", scheme, Endpoint{.host = host, .port = port}.address(), database);
}

}  // namespace rowcast::sql
