#include "logged_statement.h"

#include <algorithm>

#include "rowcast/charset/collation.h"

namespace rowcast {
namespace {

StatementContext context_of(const QueryEvent& query, const SessionSettings& session, ServerVersion server) {
  const Charset* const client = Charset::of_collation(session.client_collation, server.mariadb);
  std::vector<std::string> default_collations;
  for (const std::uint16_t id : session.default_collations)
    default_collations.emplace_back(collation_name(id, server));
  return {.server = server,
          .database = std::string(query.database),
          .sql_mode = session.sql_mode,
          .client_charset = client != nullptr ? client : &Charset::utf8mb4(),
          .server_charset = Charset::of_collation(session.server_collation, server.mariadb),
          .explicit_defaults_for_timestamp = session.explicit_defaults_for_timestamp,
          .error_code = query.error_code,
          .server_collation = std::string(collation_name(session.server_collation, server)),
          .default_collations = std::move(default_collations)};
}

// For a statement that is known to have taken effect, CREATE TABLE IF NOT EXISTS is CREATE TABLE.
void settle_creation(Statement& statement) {
  if (statement.effects.size() != 1 || statement.effects.front().kind != NameEffect::Kind::kTouches) return;
  Schema empty;
  if (std::ranges::count(apply(statement, empty).changes, DdlChange::Kind::kTableCreate, &DdlChange::kind) >
      0)
    statement.effects.front().kind = NameEffect::Kind::kRedefines;
}

}  // namespace

LoggedStatement::LoggedStatement(const GroupTracker& tracker)
    : sql(tracker.query().sql),
      session(read_session_settings(tracker.query(), tracker.server())),
      context(context_of(tracker.query(), session, tracker.server())),
      parsed(parse_statement(sql, context)) {
  if (session.changed_dictionary) settle_creation(parsed);
}

// ASCII reads the same in every client's character set, and a server's own statements name none.
void LoggedStatement::require_known_charset(const Coordinates& where) const {
  const bool is_logged = session.client_collation != 0;
  if (is_logged ? Charset::of_collation(session.client_collation, context.server.mariadb) != nullptr
                : !session.unknown_code)
    return;
  if (parsed.kind == Statement::Kind::kInert ||
      std::ranges::all_of(sql, [](char c) { return (c & 0x80) == 0; }))
    return;
  throw Undeliverable(
      Undeliverable::DaemonRemedy{"Or run `rowcast seek --skip`, and start with --recapture_schema."},
      "The character set of the statement at {} cannot be told, because of the unknown {}. Upgrade rowcast.",
      where.text(),
      is_logged ? fmt::format("collation {}", session.client_collation)
                : fmt::format("status variable {}", session.unknown_code.value_or(0)));
}

}  // namespace rowcast
