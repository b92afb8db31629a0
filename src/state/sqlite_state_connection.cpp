#include "sqlite_state_connection.h"

#include "rowcast/base/error.h"

namespace rowcast {
namespace {

[[noreturn]] void fail_in_state_file(const std::string& path, const SqliteError& failure) {
  const char* remedy = "Check the directory's permissions, and that the disk is not full.";
  if (failure.cause() == SqliteError::Cause::kDiskFull) {
    remedy = "The disk is full: free some space, then start rowcast again.";
  } else if (failure.cause() == SqliteError::Cause::kCorrupt) {
    remedy = "Restore the state directory from a backup.";
  }
  throw Error("Cannot use the state in {}: {}. {}", path, failure.what(), remedy);
}

SqliteConnection open_state_file(const std::string& path, SqliteConnection::Access access) {
  try {
    return {path, access};
  } catch (const SqliteError& failure) {
    fail_in_state_file(path, failure);
  }
}

}  // namespace

SqliteStateConnection::SqliteStateConnection(std::string path, Access access)
    : path_(std::move(path)), connection_(open_state_file(path_, access)) {}

void SqliteStateConnection::each(const std::string& sql, const Visit& visit) {
  try {
    connection_.run(sql, [&](const SqliteConnection::Row& row) { visit(Row(row)); });
  } catch (const SqliteError& failure) {
    fail_in_state_file(path_, failure);
  }
}

// SQLite reads a statement only up to its first NUL.
std::string SqliteStateConnection::literal(std::string_view text) const {
  std::string quoted = "'";
  for (const char c : text.substr(0, text.find('\0'))) quoted.append(c == '\'' ? 2 : 1, c);
  return quoted + '\'';
}

void SqliteStateConnection::transact(const std::function<void()>& work) {
  try {
    run("BEGIN IMMEDIATE");
    work();
    run("COMMIT");
  } catch (...) {
    connection_.roll_back();
    throw;
  }
}

void SqliteStateConnection::create_tables_if_new(const std::string& tables) {
  const std::uint64_t format = number("PRAGMA user_version");
  if (format > 1) {
    throw Error(
        "The state in {} has format {}, written by a newer version of rowcast; this one reads up to 1. Run "
        "the newer version.",
        path_, format);
  }
  if (format != 0) return;
  transact([&] {
    if (number("PRAGMA user_version") == 0) run(tables + "PRAGMA user_version = 1");
  });
}

}  // namespace rowcast
