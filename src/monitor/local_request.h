#pragma once
#include <httplib.h>

namespace rowcast::monitor {

// Whether a program on this machine sent it of its own accord. A page in a browser and the client of a
// reverse proxy also arrive from loopback, and are told by their headers.
bool is_local_request(const httplib::Request& request);

}  // namespace rowcast::monitor
