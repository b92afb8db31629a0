#pragma once
#include <string>

namespace rowcast {

// Prints any of nlohmann's types as one line. Users' bytes that are not UTF-8 are replaced, where dump()
// would throw.
template <typename Json>
std::string compact_json(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace rowcast
