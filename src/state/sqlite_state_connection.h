#pragma once
#include <functional>
#include <string>

#include "rowcast/io/sqlite.h"
#include "state_connection.h"

namespace rowcast {

// A SQLite file in the state directory. Its errors name the file and the remedy.
class SqliteStateConnection final : public StateConnection {
 public:
  using Access = SqliteConnection::Access;

  SqliteStateConnection(std::string path, Access access);

  void each(const std::string& sql, const Visit& visit) override;
  [[nodiscard]] std::string literal(std::string_view text) const override;

  // Commits all that `work` does, or nothing if it throws.
  void transact(const std::function<void()>& work);
  // Throws Error for a file with a format above 1.
  void create_tables_if_new(const std::string& tables);

 private:
  std::string path_;
  SqliteConnection connection_;
};

}  // namespace rowcast
