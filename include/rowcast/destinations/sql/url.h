#pragma once
#include <map>
#include <string>
#include <string_view>

#include "rowcast/destinations/sql/dialect_kind.h"

namespace rowcast::sql {

// The option sql_url.
struct Url {
  // Takes a JDBC URL too. Throws Error, which does not quote it.
  static Url parse(std::string_view text);
  // The message does not name the unknown setting, which may be a part of a password.
  [[noreturn]] static void refuse_settings(std::string_view known);
  // Returns the URL without its login and settings, for messages.
  [[nodiscard]] std::string shown() const;

  const DialectKind* dialect = nullptr;
  std::string host;
  std::uint16_t port = 0;
  std::string user;
  std::string password;
  std::string database;  // For a target that is a file, this is its path.
  std::map<std::string, std::string> settings;
};

}  // namespace rowcast::sql
