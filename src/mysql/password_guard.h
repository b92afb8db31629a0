#pragma once
#include <string>

#include "rowcast/mysql/connection.h"

// Left to itself, the client library logs in without TLS when the server offers none, and sends the password
// as plain text to any server that asks for that. Every login therefore starts with a plug-in of rowcast's,
// which sees the server's greeting before anything is sent and holds no password. The server then names the
// account's own plug-in, as the protocol provides.
namespace rowcast {

// The login fails with this code if the mode needs TLS and the server offers none.
constexpr unsigned kServerOffersNoTls = 2049;

// The client library's options for a login in one mode.
struct PasswordGuard {
  const char* first_plugin;
  // The guard widens this list. A server that offers no choice of plug-ins bypasses the guard, but not the
  // list.
  std::string allowed_plugins;
  // This option file holds that list, since the connector has no other way to pass it on.
  std::string option_file;
};
const PasswordGuard& password_guard(SslMode mode);

// Names the plug-in that this thread's last login needed and the library lacks. It is empty otherwise.
const std::string& missing_login_plugin();

}  // namespace rowcast
