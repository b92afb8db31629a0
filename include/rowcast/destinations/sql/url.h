#pragma once
#include <map>
#include <string>
#include <string_view>

namespace rowcast::sql {

// The option sql_url.
struct Url {
  enum class Kind { kMysql, kPostgres, kSqlite, kClickhouse };

  // Takes a JDBC URL too. Throws Error, which does not quote it.
  static Url parse(std::string_view text);
  // The message does not name the unknown setting, which may be a part of a password.
  [[noreturn]] static void refuse_settings(std::string_view known);
  // Without the password.
  [[nodiscard]] std::string shown() const;

  Kind kind = Kind::kMysql;
  std::string host;
  std::uint16_t port = 0;
  std::string user;
  std::string password;
  std::string database;  // The file, for SQLite.
  std::map<std::string, std::string> settings;
};

}  // namespace rowcast::sql
