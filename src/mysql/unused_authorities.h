#pragma once
#include "rowcast/mysql/connection.h"

namespace rowcast {

// For each connection, libmariadb has OpenSSL parse all the system's certificate authorities, even if it is
// to check no certificate. That takes ten times as long as the login. While this lives, its thread leaves
// that out, unless the endpoint's certificate is to be checked.
class WithoutUnusedAuthorities {
 public:
  explicit WithoutUnusedAuthorities(const Endpoint& endpoint);
  WithoutUnusedAuthorities(const WithoutUnusedAuthorities&) = delete;
  WithoutUnusedAuthorities& operator=(const WithoutUnusedAuthorities&) = delete;
  ~WithoutUnusedAuthorities();
};

}  // namespace rowcast
