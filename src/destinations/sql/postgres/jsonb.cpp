#include "jsonb.h"

#include <algorithm>
#include <charconv>
#include <forward_list>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

namespace rowcast::sql {
namespace {

// Returns the place of the closing quote, or npos if the string has an escape that jsonb refuses.
std::size_t end_of_jsonb_string(std::string_view document, std::size_t at) {
  constexpr std::size_t kEscapeBytes = 6;
  const auto unit_at = [&](std::size_t place) {
    unsigned unit = ' ';
    if (place + kEscapeBytes <= document.size() && document.substr(place, 2) == "\\u")
      std::from_chars(&document[place + 2], document.data() + place + kEscapeBytes, unit, 16);
    return unit;
  };
  const auto is_low_surrogate = [](unsigned unit) { return (unit & 0xFC00) == 0xDC00; };
  for (; at < document.size(); ++at) {
    if (document[at] == '"') return at;
    if (document[at] != '\\') continue;
    const unsigned unit = unit_at(at);
    if (unit == 0 || is_low_surrogate(unit)) break;
    if ((unit & 0xFC00) == 0xD800 && !is_low_surrogate(unit_at(at += kEscapeBytes))) break;
    ++at;
  }
  return std::string_view::npos;
}

// Beyond the range of a double, a number would grow without bound when it is spelled out.
bool is_jsonb_number(std::string_view number) {
  constexpr std::size_t kMostCharacters = 1000;
  constexpr std::size_t kSafeCharacters = 300;
  if (number.size() < kSafeCharacters && number.find_first_of("eE") == std::string_view::npos) return true;
  double value = 0;
  return number.size() < kMostCharacters &&
         std::from_chars(number.data(), number.data() + number.size(), value).ec == std::errc();
}

}  // namespace

bool jsonb_keeps(std::string_view document) {
  // A document of this size may already pass the 256 MiB of jsonb.
  constexpr std::size_t kMostBytes = std::size_t{32} << 20;
  if (document.size() > kMostBytes) return false;
  std::vector<std::string_view> names;   // These are the members of all open objects.
  std::vector<std::size_t> first_names;  // Each open object has its own from here.
  std::forward_list<std::string> unescaped;
  std::string_view last_string;
  for (std::size_t at = 0; at < document.size(); ++at) {
    const char c = document[at];
    if (c == '"') {
      const std::size_t end = end_of_jsonb_string(document, at + 1);
      if (end == std::string_view::npos) return false;
      last_string = document.substr(at, end + 1 - at);
      at = end;
    } else if (c == ':') {
      const bool has_escapes = last_string.find('\\') != std::string_view::npos;
      names.push_back(has_escapes
                          ? unescaped.emplace_front(nlohmann::json::parse(last_string, nullptr, false).dump())
                          : last_string);
    } else if (c == '{') {
      first_names.push_back(names.size());
    } else if (c == '}' && !first_names.empty()) {
      const std::span own = std::span(names).subspan(first_names.back());
      std::ranges::sort(own);
      if (std::ranges::adjacent_find(own) != own.end()) return false;
      names.resize(first_names.back());
      first_names.pop_back();
    } else if (c >= '0' && c <= '9') {
      const std::string_view number =
          document.substr(at, document.find_first_not_of("0123456789.eE+-", at) - at);
      if (!is_jsonb_number(number)) return false;
      at += number.size() - 1;
    }
  }
  return true;
}

}  // namespace rowcast::sql
