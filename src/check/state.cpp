#include <fmt/format.h>

#include <filesystem>

#include "rowcast/base/progress_meter.h"
#include "rowcast/check/checks.h"
#include "rowcast/mysql/account.h"
#include "rowcast/replicator/backlog.h"
#include "rowcast/schema/table.h"

namespace rowcast::check {
namespace {

bool can_keep_directory(const std::string& directory, Findings& findings) {
  std::error_code ignored;
  std::filesystem::path existing = std::filesystem::absolute(directory);
  while (!std::filesystem::exists(existing, ignored)) existing = existing.parent_path();
  if (std::filesystem::is_directory(existing)) return check_writable(existing, "state", findings);
  findings.add(Grade::kError, "state", existing.string() + " is not a folder.",
               "Name a folder in --state_dir.");
  return false;
}

bool can_keep_database(const StateConfig& config, bool has_tables, Findings& findings) {
  for (const Endpoint& endpoint : config.servers) {
    std::optional<Connection> session;
    try {
      session.emplace(endpoint);
    } catch (const ConnectionLost&) {
      continue;
    }
    if (session->query(kIsWritableQuery).at(0).at(0) != "1") continue;
    const Account account(*session);
    std::vector<std::string_view> needed = {"SELECT", "INSERT", "UPDATE", "DELETE"};
    if (!has_tables) needed.emplace_back("CREATE");
    std::erase_if(needed,
                  [&](std::string_view privilege) { return account.has_on(privilege, config.database); });
    if (needed.empty()) return true;
    const std::string database = quote_identifier(config.database);
    findings.add(Grade::kError, "state", fmt::format("The account cannot keep the state in {}.", database),
                 fmt::format("GRANT {} ON {}.* TO {};", fmt::join(needed, ", "), database, account.name()));
    return false;
  }
  findings.add(
      Grade::kError, "state", "The state is to be in MySQL, and no server in --host is writable.",
      "Name the primary in --host and the replica in --replication_host, or keep the state in --state_dir.");
  return false;
}

void first_start(StateStore& store, Source& source, Findings& findings) {
  findings.attempt("position", [&] {
    source.connect(nullptr);
    const auto inherited = store.maxwell_position({source.server_id(), source.lower_case_table_names()});
    findings.pass("position", inherited
                                  ? fmt::format("rowcast has saved none yet, and takes over Maxwell's at {} "
                                                "once Maxwell has stopped.",
                                                inherited->at.text())
                                  : "rowcast has saved none yet.");
  });
}

}  // namespace

void state(const StateConfig& config, StateStore& store, const std::optional<Coordinates>& init_position,
           Source* source, Findings& findings) {
  const std::optional<Checkpoint> saved = store.checkpoint();
  if (config.database.empty() ? can_keep_directory(config.directory, findings)
                              : can_keep_database(config, saved.has_value(), findings))
    findings.pass("state", fmt::format("The state can be kept in {}.", store.describe()));
  if (saved && saved->client_id != config.client_id) {
    findings.add(Grade::kError, "state",
                 fmt::format("The state belongs to the client_id \"{}\".", saved->client_id),
                 "Give that --client_id, or another --state_dir.");
  }
  if (saved && store.is_in_use()) findings.pass("state", "A daemon is running on it.");
  if (source == nullptr) return;

  const bool moves = init_position && (!saved || saved->init_position != init_position->text());
  if (!moves && !saved) return first_start(store, *source, findings);
  if (!moves && saved->stuck) {
    findings.add(Grade::kWarning, "position", "The transaction after the saved position stopped the daemon.",
                 "Follow the last line of its log, or step over the transaction with rowcast seek --skip.");
  }
  findings.attempt(
      "position",
      [&] {
        source->connect(moves ? nullptr : &saved->position);
        const Position position = moves ? source->position_at(*init_position) : saved->position;
        const Backlog backlog = measure_backlog(*source, position, config.hidden_database());
        findings.pass("position", fmt::format("The binlog has {}, which is {} behind.", position.text(),
                                              duration_text(backlog.lag)));
      },
      moves ? "Correct --init_position."
            : "Restore the binlog files, or accept the gap with rowcast seek --to.");
}

}  // namespace rowcast::check
