#include "local_request.h"

#include <arpa/inet.h>

#include <algorithm>

#include "rowcast/base/text.h"

namespace rowcast::monitor {
namespace {

bool is_loopback(const std::string& address) {
  constexpr std::size_t kMappedAt = 12;
  in6_addr six{};
  if (::inet_pton(AF_INET6, address.c_str(), &six) != 1 &&
      ::inet_pton(AF_INET6, ("::ffff:" + address).c_str(), &six) != 1) {
    return false;
  }
  return IN6_IS_ADDR_LOOPBACK(&six) ||
         (IN6_IS_ADDR_V4MAPPED(&six) && six.s6_addr[kMappedAt] == IN_LOOPBACKNET);
}

// A page whose own name has been pointed at loopback still sends that name.
bool names_this_machine(const std::string& host) {
  const std::string name =
      host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
  return name.empty() || equals_ignoring_case(name, "localhost") || name == "0.0.0.0" || is_loopback(name);
}

}  // namespace

bool is_local_request(const httplib::Request& request) {
  constexpr const char* kOnBehalfOfOthers[] = {
      "Origin", "Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"};
  return is_loopback(request.remote_addr) && names_this_machine(request.get_header_value("Host")) &&
         std::ranges::none_of(kOnBehalfOfOthers,
                              [&](const char* header) { return request.has_header(header); });
}

}  // namespace rowcast::monitor
