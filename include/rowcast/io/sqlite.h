#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/base/error.h"

struct sqlite3;

namespace rowcast {

// SQLite's own account of a failure. The caller knows what the file is for, and adds the remedy.
class SqliteError : public Error {
 public:
  enum class Cause { kBusy, kDiskFull, kInputOutput, kNotWritable, kCorrupt, kStatement };

  SqliteError(Cause cause, const char* message) : Error("{}", message), cause_(cause) {}
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

// One connection to a SQLite file, for one thread at a time. It waits a few seconds for another's lock.
// Every failure throws SqliteError.
class SqliteConnection {
 public:
  enum class Access { kReadOnly, kReadWrite };
  // Holds a row's values as text. A real number keeps all its digits.
  using Row = std::vector<std::optional<std::string>>;

  // With kReadWrite, it creates a file that is missing.
  SqliteConnection(const std::string& path, Access access);

  // Runs the statements in `sql` one after another, and passes each row to `visit`, which may keep it.
  void run(const std::string& sql, const std::function<void(Row&)>& visit = {});
  [[nodiscard]] std::uint64_t changed_rows() const;
  // Undoes the open transaction, if there is one. It reports no failure.
  void roll_back() noexcept;

  // Defines the SQL function `name(text)`, which reads a real number exactly. SQLite's own reading of the
  // digits can be off in the last place.
  void define_real_parser(const char* name);

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  void check(int result) const;

  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace rowcast
