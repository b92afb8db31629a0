#pragma once
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace rowcast::kafka {

// The kafka.* options that no step of the translation has dealt with yet.
using Given = std::map<std::string, std::string>;

inline std::optional<std::string> take(Given& given, const std::string& name) {
  auto entry = given.extract(name);
  if (entry.empty()) return std::nullopt;
  return std::move(entry.mapped());
}

}  // namespace rowcast::kafka
