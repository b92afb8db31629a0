#include "rowcast/destinations/sql/url.h"

#include <fmt/format.h>
#include <httplib.h>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/mysql/connection.h"

namespace rowcast::sql {
namespace {

struct Scheme {
  std::string_view name;
  Url::Kind kind;
  std::uint16_t port;
};
constexpr Scheme kSchemes[] = {
    {"mysql", Url::Kind::kMysql, 3306},         {"mariadb", Url::Kind::kMysql, 3306},
    {"postgresql", Url::Kind::kPostgres, 5432}, {"postgres", Url::Kind::kPostgres, 5432},
    {"sqlite", Url::Kind::kSqlite, 0},          {"clickhouse", Url::Kind::kClickhouse, 8123}};

[[noreturn]] void refuse_url() {
  throw Error(
      "sql_url must be mysql://USER:PASSWORD@HOST:PORT[/DATABASE], the same with postgresql or clickhouse, "
      "or sqlite:PATH. In a name or a password, write / ? @ & = as %2F %3F %40 %26 %3D, or use "
      "sql_password.");
}

std::string decoded(std::string_view text) { return httplib::detail::decode_url(std::string(text), false); }

// Removes and returns what follows the first `sign`.
std::string_view cut_after(std::string_view& text, char sign) {
  const std::size_t at = text.find(sign);
  return at == std::string_view::npos ? "" : std::exchange(text, text.substr(0, at)).substr(at + 1);
}

bool sets_password(std::string_view text) {
  const std::string words = to_ascii_lower(text);
  return words.find("password=") != std::string::npos || words.find("pwd=") != std::string::npos;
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

}  // namespace

Url Url::parse(std::string_view text) {
  if (text.starts_with("jdbc:")) text.remove_prefix(5);
  std::string_view rest = cut_after(text, ':');
  const auto* const scheme = std::ranges::find(kSchemes, to_ascii_lower(text), &Scheme::name);
  if (scheme == std::end(kSchemes) || rest.empty()) refuse_url();
  Url url{.kind = scheme->kind, .port = scheme->port};
  const bool has_slashes = rest.starts_with("//");
  if (has_slashes) rest.remove_prefix(2);
  if (url.kind == Kind::kSqlite) {
    if (rest.empty()) refuse_url();  // SQLite would open a database that vanishes.
    if (sets_password(rest) ||
        (has_slashes && rest.find(':') < rest.find('@') && rest.find('@') != std::string_view::npos))
      throw Error("sql_url for SQLite is sqlite:PATH, with no login and no settings.");
    url.database = rest;
    return url;
  }
  const std::string_view settings = cut_after(rest, '?');
  for (std::string_view name : split_list(settings, '&')) {
    const std::string_view value = cut_after(name, '=');
    url.settings[std::string(name)] = decoded(value);
  }
  const std::string_view database = cut_after(rest, '/');
  url.database = decoded(database);
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    std::string_view login = std::exchange(rest, rest.substr(at + 1)).substr(0, at);
    url.password = decoded(cut_after(login, ':'));
    url.user = decoded(login);
  }
  if (auto user = url.settings.extract("user")) url.user = user.mapped();
  if (auto password = url.settings.extract("password")) url.password = password.mapped();
  if (const std::size_t colon = rest.rfind(':'); colon != std::string_view::npos && !rest.ends_with(']')) {
    url.port = parse_integer<std::uint16_t>(rest.substr(colon + 1)).value_or(0);
    rest = rest.substr(0, colon);
  }
  refuse_stray_password(rest, database, settings);
  if (url.user.find(':') != std::string::npos || sets_password(url.user)) refuse_url();
  url.host = decoded(rest.starts_with('[') && rest.ends_with(']') ? rest.substr(1, rest.size() - 2) : rest);
  if (!has_slashes || url.host.empty() || url.port == 0) refuse_url();
  return url;
}

void Url::refuse_settings(std::string_view known) {
  throw Error(
      "sql_url has a setting that its kind of target does not take. It takes {}. Write & in a password as "
      "%26.",
      known);
}

std::string Url::shown() const {
  const std::string_view scheme = std::ranges::find(kSchemes, kind, &Scheme::kind)->name;
  if (kind == Kind::kSqlite) return "sqlite:" + database;
  return fmt::format("{}://{}/{}", scheme, Endpoint{.host = host, .port = port}.address(), database);
}

}  // namespace rowcast::sql
