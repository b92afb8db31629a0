#include "connection.h"

#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

using LibpqSettings = std::map<std::string, std::string>;

// Returns each of libpq's settings, with the value that its environment gives it.
LibpqSettings libpq_defaults() {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(PQconndefaults(),
                                                                               PQconninfoFree);
  if (!options) throw Error("libpq cannot read its settings. Check the variable PGSERVICE.");
  LibpqSettings defaults;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option)
    defaults[option->keyword] = option->val == nullptr ? "" : option->val;
  return defaults;
}

// libpq's own default would fall back to plain text, and check no certificate.
void ask_for_tls(LibpqSettings& settings, const LibpqSettings& defaults) {
  constexpr std::string_view kModes[] = {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"};
  const auto value_of = [&](const char* name) {
    return (settings.contains(name) ? settings : defaults).at(name);
  };
  const std::string authority = value_of("sslrootcert");
  if (authority.empty() && value_of("sslcert").empty()) return;
  const std::string mode = value_of("sslmode");
  if (mode == "disable") {
    if (!settings.contains("sslrootcert") && !settings.contains("sslcert")) return;
    throw Error(
        "sql_url names a certificate, which asks for TLS, but sslmode is disable. Remove one of them.");
  }
  const std::string_view least = authority.empty()       ? "require"
                                 : authority == "system" ? "verify-full"
                                                         : "verify-ca";
  if (std::ranges::find(kModes, mode) < std::ranges::find(kModes, least)) settings["sslmode"] = least;
}

// IF NOT EXISTS does not see what another session, such as a killed instance's, is still creating.
bool lost_race_to_create(const PGresult& result, std::string_view state, std::string_view statement) {
  // The other session may also commit between the server's look for the table and its look for the type.
  if (state == "42710" || state == "42P07")
    return statement.starts_with("CREATE TABLE IF NOT EXISTS") &&
           statement.find("rowcast_checkpoint") != std::string_view::npos;
  const char* const schema = PQresultErrorField(&result, PG_DIAG_SCHEMA_NAME);
  return state == "23505" && schema != nullptr && std::string_view(schema) == "pg_catalog";
}

// These states are a deadlock, a lack of resources, an operator's action, the disk, a lock, an object in use,
// and a read-only server.
bool is_transient_state(std::string_view state) {
  constexpr std::string_view kTransient[] = {"40", "53", "57", "58", "55P03", "55006", "25006", "72000"};
  return std::ranges::any_of(kTransient, [&](std::string_view each) { return state.starts_with(each); });
}

}  // namespace

PostgresConnection::PostgresConnection(const Url& url) : shown_(url.shown()), connection_(nullptr, PQfinish) {
  log_in(url);
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char* notice) { log::debug("PostgreSQL: {}", notice); }, nullptr);
  set_up_session();
}

void PostgresConnection::log_in(const Url& url) {
  const LibpqSettings defaults = libpq_defaults();
  LibpqSettings settings = url.settings;
  for (const auto& setting : settings) {
    if (!defaults.contains(setting.first))
      Url::refuse_settings("those of libpq, such as sslmode and sslrootcert");
  }
  ask_for_tls(settings, defaults);
  settings["client_encoding"] = "UTF8";
  settings.insert({{"host", url.host},
                   {"port", std::to_string(url.port)},
                   {"user", url.user},
                   {"password", url.password},
                   {"dbname", url.database},
                   {"connect_timeout", "10"},
                   {"fallback_application_name", "rowcast"},
                   {"keepalives_idle", "30"},
                   {"tcp_user_timeout", "120000"}});
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto& [name, value] : settings) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  connection_.reset(PQconnectdbParams(names.data(), values.data(), 0));
  if (PQstatus(connection_.get()) == CONNECTION_OK) return;
  const std::string reason(trim(PQerrorMessage(connection_.get())));
  const std::string first_line = reason.substr(0, reason.find('\n'));
  // libpq gives no SQLSTATE for a failed login, so only its text tells the causes apart.
  if (mentions_any(reason, {"certificate", "does not support SSL"}))
    throw Error("TLS with {} failed: {}. Check that the server has TLS, and the certificates in sql_url.",
                shown_, first_line);
  if (mentions_any(reason, {"password", "does not exist"}) || reason.starts_with("invalid"))
    throw Error("Cannot log in to {}: {}. Check sql_url.", shown_, first_line);
  if (mentions_any(reason, {"too many", "connection slots", "the database system is"}))
    throw TargetBusy("Cannot connect to {}: {}.", shown_, first_line);
  throw TargetLost("Cannot connect to {}: {}.", shown_, first_line);
}

void PostgresConnection::set_up_session() {
  run("SET statement_timeout = 0");  // It goes alone, since the old limit holds for a whole request.
  run("SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0; "
      "SET standard_conforming_strings = on; SET timezone = 'UTC'; SET datestyle = 'ISO, YMD'; SET "
      "intervalstyle = 'postgres'; SET extra_float_digits = 3; SET bytea_output = 'hex'; SET "
      "quote_all_identifiers = off; SET default_transaction_isolation = 'read committed'; SELECT "
      "pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings WHERE name IN "
      "('idle_session_timeout', 'transaction_timeout'); SELECT pg_catalog.set_config('synchronous_commit', "
      "'local', false) WHERE pg_catalog.current_setting('synchronous_commit') = 'off'");
  // The path says where the position is kept, so it stays, but nothing in it may hide the server's own names.
  // Unless the URL has set it, the account's table of positions is found even if the path has changed.
  run(R"(SELECT pg_catalog.set_config('search_path', COALESCE(
           pg_catalog.string_agg(pg_catalog.quote_ident(name), ',' ORDER BY rank), 'public'), false)
         FROM (SELECT name, rank
               FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) WITH ORDINALITY path (name, rank)
               WHERE name <> 'pg_catalog'
               UNION ALL
               SELECT schemaname, 1000000 FROM pg_catalog.pg_tables, pg_catalog.pg_settings
               WHERE tablename = 'rowcast_checkpoint' AND tableowner = current_user
                 AND name = 'search_path' AND source <> 'client') schemas)");
}

bool PostgresConnection::copy_in(const std::string& statements, std::string_view rows) {
  PGconn* const connection = connection_.get();
  if (PQresultStatus(Result(PQexec(connection, statements.c_str()), PQclear).get()) != PGRES_COPY_IN)
    return false;
  const bool is_sent = PQputCopyData(connection, rows.data(), static_cast<int>(rows.size())) == 1;
  if (PQputCopyEnd(connection, is_sent ? nullptr : "the rows were not sent") != 1) return false;
  bool has_worked = is_sent;
  while (const Result result{PQgetResult(connection), PQclear})
    has_worked &= PQresultStatus(result.get()) == PGRES_COMMAND_OK;
  return has_worked;
}

PostgresConnection::Result PostgresConnection::run(const std::string& statement) {
  // The server would close the connection without a word, which looks like an outage.
  constexpr std::size_t kLargestStatement = (std::size_t{1} << 30) - 16;
  if (statement.size() > kLargestStatement)
    throw TargetRefused("a statement of {} bytes exceeds PostgreSQL's limit of 1 GiB", statement.size());
  Result result(PQexec(connection_.get(), statement.c_str()), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return result;
  const char* const code = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
  const std::string_view state = code == nullptr ? "08" : code;
  if (PQstatus(connection_.get()) != CONNECTION_OK || state.starts_with("08")) {
    const std::string_view reason = trim(PQerrorMessage(connection_.get()));
    throw TargetLost("PostgreSQL: {}.", reason.substr(0, reason.find('\n')));
  }
  const char* const reason = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  if (is_transient_state(state) || lost_race_to_create(*result, state, statement))
    throw TargetBusy("PostgreSQL: {}.", reason);
  // A schema that the account may not use is none to create in.
  if (state == "42501" || (state == "3F000" && statement.find("rowcast_checkpoint") != std::string::npos)) {
    throw Error(
        "{} refused a statement: {}. The account needs GRANT CREATE ON DATABASE, GRANT USAGE, CREATE ON "
        "SCHEMA public and on the schemas of the copy, and to own the tables there.",
        shown_, reason);
  }
  if (state == "22P05") {
    throw Error(
        "{} cannot hold a character of the source: {}. Copy into a database made with ENCODING 'UTF8'.",
        shown_, reason);
  }
  throw TargetRefused("{}", reason);
}

}  // namespace rowcast::sql
