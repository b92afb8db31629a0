#pragma once
#include <string>
#include <string_view>

#include "rowcast/mysql/connection.h"

// What the SQL sessions and the binlog stream share, though they use two client libraries.
namespace rowcast {

// The first statement of every session. It undoes whatever global variables and init_connect have given it.
extern const char* const kSessionSettings;

// A proxy may greet with a version of its own, so the server is asked.
constexpr const char* kVersionQuery = "SELECT VERSION()";

// An Endpoint's TLS mode in the client library's terms.
struct TlsOptions {
  explicit TlsOptions(const Endpoint& endpoint);

  SslMode mode;
  bool enabled;
  bool checks_host_name;
  // The library checks the chain exactly when it is given one of these.
  std::string ca_file;
  std::string ca_directory;
};

// For a failure after the login.
bool is_lost_session(unsigned code);
[[noreturn]] void fail_login(const Endpoint& endpoint, unsigned code, std::string_view message);

// A query whose two columns say which server this is, and their text as a Position keeps it.
const char* identity_query(ServerVersion version);
std::string identity_text(std::string_view server_id, std::string_view uuid);

}  // namespace rowcast
