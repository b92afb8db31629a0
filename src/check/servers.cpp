#include <fmt/format.h>

#include "rowcast/mysql/account.h"
#include "server_parts.h"

namespace rowcast::check {
namespace {

// The replication grants are tried rather than read, since their names differ between servers.
void grants(Source& source, bool has_binlog, Findings& findings) {
  const Account account(source.sql());
  const auto grant = [&](std::string_view privilege) {
    return fmt::format("GRANT {} ON *.* TO {};", privilege, account.name());
  };
  if (account.has_everywhere("SELECT")) {
    findings.pass("grants", "The account has SELECT.");
  } else {
    findings.add(
        account.has_somewhere("SELECT") ? Grade::kWarning : Grade::kError, "grants",
        "The account lacks SELECT on *.*, and the definition of a table that it cannot read is unknown.",
        grant("SELECT"));
  }
  if (!has_binlog) return;

  // Without a file name the server starts at its oldest file.
  Position from = source.position_at({"", Coordinates::kFirstOffset});
  try {
    from = source.end();
    findings.pass("grants", "The account has REPLICATION CLIENT.");
  } catch (const GrantMissing&) {
    findings.add(Grade::kError, "grants", "The account cannot ask where the binlog ends.",
                 grant("REPLICATION CLIENT"));
  }
  try {
    const auto stream = source.open({.from = from});
    for (EventBatch batch; stream->next(batch, std::chrono::seconds(1)) == PopResult::kTimedOut;) {
    }
    findings.pass("grants", "The account has REPLICATION SLAVE.");
  } catch (const GrantMissing&) {
    findings.add(Grade::kError, "grants", "The account cannot read the binlog.", grant("REPLICATION SLAVE"));
  }
}

void logged_databases(Connection& session, const Filter& filter, Findings& findings) {
  const LoggedDatabases logged(session.query(binlog_status_query(session.version())).at(0),
                               session.query("SELECT @@lower_case_table_names").at(0).at(0) == "0" ? 0 : 1);
  if (logged.setting().empty()) return;
  if (!findings.attempt("binlog", [&] { logged.require(filter.named_databases()); })) return;
  findings.add(
      Grade::kWarning, "binlog",
      fmt::format("The server has {}. The databases that this leaves out are neither followed nor copied.",
                  logged.setting()),
      "Remove that setting from my.cnf, and restart the server. rowcast's --filter can do its job.");
}

void server(const Endpoint& endpoint, const SourceNeeds& needs, Findings& findings) {
  Source source({endpoint}, false);
  source.connect_for_tables();
  const Connection::Row row = source.sql().query("SELECT VERSION(), @@log_bin AND @@server_id").at(0);
  findings.pass("server",
                fmt::format("Logged in to {}, version {}.", endpoint.address(), row.at(0).value_or("")));
  server_settings(source.sql(), needs, findings);
  grants(source, row.at(1) == "1", findings);
  if (findings.count(Grade::kError) == 0) logged_databases(source.sql(), needs.filter, findings);
  tables(source.sql(), needs.filter, needs.transforms, findings);
  foreign_keys(source.sql(), needs, findings);
}

}  // namespace

bool servers(std::span<const Endpoint> endpoints, const SourceNeeds& needs, Findings& findings) {
  Findings of_all;
  bool any_works = false;
  for (const Endpoint& endpoint : endpoints) {
    Findings of_one;
    of_one.attempt("server", [&] { server(endpoint, needs, of_one); });
    any_works |= of_one.count(Grade::kError) == 0;
    of_all.append(of_one);
  }
  // One host that works is enough to stream.
  for (const Finding& each : of_all.all())
    findings.add(any_works ? std::min(each.grade, Grade::kWarning) : each.grade, each.subject, each.text,
                 each.fix);
  return any_works;
}

}  // namespace rowcast::check
