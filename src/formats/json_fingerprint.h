#pragma once
#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

#include "rowcast/formats/json_syntax.h"

// Helpers for Format::fingerprint in the JSON formats.
namespace rowcast {

// Every fingerprint of a real message starts with this. No line can, so foreign bytes never equal one.
constexpr std::string_view kFingerprintStart = "\n";

inline void remove_members(JsonMembers& members, std::initializer_list<std::string_view> names) {
  std::erase_if(members,
                [&](const auto& member) { return std::ranges::count(names, bare_name(member)) > 0; });
}

inline void append_members(const JsonMembers& members, std::string& out) {
  for (const auto& [name, value] : members) out.append(name).append(":").append(value).append(",");
}

}  // namespace rowcast
