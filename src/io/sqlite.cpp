#include "rowcast/io/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cerrno>
#include <cstdlib>

namespace rowcast {
namespace {

SqliteError::Cause cause_of_sqlite_failure(int result, int system_error) {
  using enum SqliteError::Cause;
  const bool lacks_space = system_error == ENOSPC || system_error == EDQUOT || system_error == EFBIG;
  switch (result) {
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
    case SQLITE_NOMEM:
      return kBusy;
    case SQLITE_FULL:
      return kDiskFull;
    case SQLITE_IOERR:
      return lacks_space ? kDiskFull : kInputOutput;
    case SQLITE_CANTOPEN:
      return lacks_space ? kDiskFull : kNotWritable;
    case SQLITE_READONLY:
      return kNotWritable;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      return kCorrupt;
    default:
      return kStatement;
  }
}

SqliteConnection::Row current_sqlite_row(sqlite3_stmt* statement) {
  SqliteConnection::Row row(sqlite3_column_count(statement));
  for (int i = 0; i < std::ssize(row); ++i) {
    if (sqlite3_column_type(statement, i) == SQLITE_FLOAT) {
      row[i] = fmt::format("{}", sqlite3_column_double(statement, i));
    } else if (sqlite3_column_type(statement, i) != SQLITE_NULL) {
      const auto* const text = reinterpret_cast<const char*>(sqlite3_column_text(statement, i));
      row[i] = std::string_view(text, sqlite3_column_bytes(statement, i));
    }
  }
  return row;
}

}  // namespace

void SqliteConnection::Close::operator()(sqlite3* handle) const { sqlite3_close(handle); }

SqliteConnection::SqliteConnection(const std::string& path, Access access) {
  constexpr int kBusyMilliseconds = 5000;
  const int flags =
      access == Access::kReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &handle, flags, nullptr);
  handle_.reset(handle);
  check(result);
  sqlite3_busy_timeout(handle, kBusyMilliseconds);
}

void SqliteConnection::run(const std::string& sql, const std::function<void(Row&)>& visit) {
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(handle_.get(), rest, -1, &prepared, &rest));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    if (!statement) continue;  // Blanks and comments make no statement.
    int result = SQLITE_OK;
    while ((result = sqlite3_step(prepared)) == SQLITE_ROW) {
      if (!visit) continue;
      Row row = current_sqlite_row(prepared);
      visit(row);
    }
    if (result != SQLITE_DONE) check(result);
  }
}

std::uint64_t SqliteConnection::changed_rows() const { return sqlite3_changes64(handle_.get()); }

void SqliteConnection::roll_back() noexcept {
  sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void SqliteConnection::define_real_parser(const char* name) {
  const auto parse = [](sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
    const auto* const digits = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
    if (digits != nullptr) sqlite3_result_double(call, std::strtod(digits, nullptr));
  };
  check(sqlite3_create_function(handle_.get(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, parse,
                                nullptr, nullptr));
}

void SqliteConnection::check(int result) const {
  if (result == SQLITE_OK) return;
  throw SqliteError(cause_of_sqlite_failure(result, sqlite3_system_errno(handle_.get())),
                    sqlite3_errmsg(handle_.get()));
}

}  // namespace rowcast
