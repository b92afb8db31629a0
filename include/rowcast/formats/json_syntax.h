#pragma once
#include <string_view>
#include <vector>

namespace rowcast {

// Removes one strictly valid JSON value, and the blanks around it, from the start of `text`, and returns it.
// Returns nothing if there is none. It takes the encoding on trust, and nesting costs it no stack.
std::string_view take_json_value(std::string_view& text);

// Each member is its name, still in quotes, and the text of its value.
using JsonMembers = std::vector<std::pair<std::string_view, std::string_view>>;

// These return false unless all of `text` is one object, or one array.
bool split_json_object(std::string_view text, JsonMembers& members);
bool split_json_array(std::string_view text, std::vector<std::string_view>& items);

// Returns a member's name without its quotes. Escapes stay as they are.
inline std::string_view bare_name(const JsonMembers::value_type& member) {
  return member.first.substr(1, member.first.size() - 2);
}
// Returns the value of the first member with that bare name, or empty text if there is none.
std::string_view find_member(const JsonMembers& members, std::string_view name);

}  // namespace rowcast
