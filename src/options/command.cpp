#include "rowcast/options/command.h"

#include <algorithm>

namespace rowcast {
namespace {

constexpr CommandSpec kCommands[] = {
    {"run", Command::kRun, "rowcast [run] [OPTION...]",
     "Follow a server's binlog and publish each row change."},
    {"check", Command::kCheck, "rowcast check [--json] [OPTION...]",
     "Test the server, the account, the state and the destination, and print each finding with its fix."},
    {"dump", Command::kDump, "rowcast dump FILE... [OPTION...]", "Print binlog files, with no server."},
    {"dump", Command::kDump, "rowcast dump --host=HOST [--from=P] [--to=P]",
     "Print a range of a server's binlog, and save no state."},
    {"dump", Command::kDump, "rowcast dump --host=HOST --table=DATABASE.TABLE [--where=CONDITION]",
     "Print a table's current rows."},
    {"bootstrap", Command::kBootstrap, "rowcast bootstrap --database=NAME --table=NAME [--where=CONDITION]",
     "Ask a running daemon for a table's rows, and follow its progress."},
    {"status", Command::kStatus, "rowcast status [--json] [OPTION...]",
     "Print a daemon's position, lag and snapshots."},
    {"read", Command::kRead, "rowcast read --input=URL [--follow] [--json]",
     "Print the messages of a topic or a file readably."},
    {"apply", Command::kApply, "rowcast apply --input=URL --sql_url=URL",
     "Apply the messages of a topic or a file to a SQL database."},
    {"verify", Command::kVerify, "rowcast verify --host=HOST --sql_url=URL [--repair]",
     "Compare the source with a SQL copy. The status is 3 if they differ, and 4 if busy rows could not be "
     "compared."},
    {"cutover", Command::kCutover, "rowcast cutover [--print] [OPTION...]",
     "Catch up and verify a stopped daemon's SQL copy, and add what an application needs there."},
    {"seek", Command::kSeek, "rowcast seek --to=P | --skip [OPTION...]",
     "Move a stopped daemon's position, and print what that passes over."},
};

}  // namespace

std::span<const CommandSpec> command_specs() { return kCommands; }

std::string_view command_name(Command command) {
  return std::ranges::find(kCommands, command, &CommandSpec::command)->name;
}

}  // namespace rowcast
