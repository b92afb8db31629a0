#pragma once
#include <string>
#include <string_view>

#include "password_guard.h"
#include "rowcast/mysql/connection.h"

namespace rowcast {

// How every session with a MySQL server starts. Connection and StreamingConnection only hand these values to
// their client libraries, so both give the same guarantees about TLS, passwords and session variables.
struct SessionSetup {
  static constexpr const char* kCharset = "utf8mb4";
  // This statement undoes whatever global variables and init_connect have given the session.
  static const char* const kFirstStatement;
  // A proxy may greet with a version of its own, so the server is asked.
  static constexpr const char* kVersionQuery = "SELECT VERSION()";

  // Throws Error if the endpoint's TLS options contradict each other.
  explicit SessionSetup(const Endpoint& endpoint);

  const PasswordGuard& guard;
  bool uses_tls;
  bool checks_host_name;
  // The library checks the server's certificate chain exactly when it is given one of these two.
  std::string ca_file;
  std::string ca_directory;
};

// The query's two columns say which server this is. identity_text() joins them as a Position keeps them.
const char* identity_query(ServerVersion version);
std::string identity_text(std::string_view server_id, std::string_view uuid);

}  // namespace rowcast
