#include "rowcast/formats/json_syntax.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

class Scanner {
 public:
  explicit Scanner(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  [[nodiscard]] const char* at() const { return at_; }

  bool value() {
    std::string closers;
    while (true) {
      skip_blanks();
      if (const char closer = accept('{') ? '}' : accept('[') ? ']' : '\0') {
        if (!accept_token(closer)) {
          closers += closer;
          if (closer == '}' && !key()) return false;
          continue;
        }
      } else if (!scalar()) {
        return false;
      }
      while (!closers.empty() && accept_token(closers.back())) closers.pop_back();
      if (closers.empty()) return true;
      if (!accept(',') || (closers.back() == '}' && !key())) return false;
    }
  }

  void skip_blanks() {
    while (at_ < end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) ++at_;
  }

 private:
  bool accept(char c) {
    if (at_ == end_ || *at_ != c) return false;
    ++at_;
    return true;
  }

  bool accept(std::string_view word) {
    if (!std::string_view(at_, end_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  bool accept_token(char c) {
    skip_blanks();
    return accept(c);
  }

  bool key() { return accept_token('"') && rest_of_string() && accept_token(':'); }

  bool scalar() {
    if (accept('"')) return rest_of_string();
    return accept("true") || accept("false") || accept("null") || number();
  }

  bool digits() {
    const char* const start = at_;
    while (at_ < end_ && *at_ >= '0' && *at_ <= '9') ++at_;
    return at_ != start;
  }

  bool number() {
    accept('-');
    if (!accept('0') && !digits()) return false;
    if (accept('.') && !digits()) return false;
    if (!accept('e') && !accept('E')) return true;
    if (!accept('+')) accept('-');
    return digits();
  }

  bool rest_of_string() {
    while (at_ < end_) {
      const char c = *at_++;
      if (c == '"') return true;
      if (static_cast<std::uint8_t>(c) < ' ' || (c == '\\' && !rest_of_escape())) return false;
    }
    return false;
  }

  // Many parsers refuse half of a surrogate pair.
  bool rest_of_escape() {
    if (!accept('u'))
      return at_ < end_ && std::string_view("\"\\/bfnrt").find(*at_++) != std::string_view::npos;
    constexpr unsigned kHalfBits = 0xFC00;
    std::uint16_t unit = 0;
    if (!hex_unit(unit) || (unit & kHalfBits) == 0xDC00) return false;
    return (unit & kHalfBits) != 0xD800 || (accept("\\u") && hex_unit(unit) && (unit & kHalfBits) == 0xDC00);
  }

  bool hex_unit(std::uint16_t& unit) {
    if (end_ - at_ < 4 || std::from_chars(at_, at_ + 4, unit, 16).ptr != at_ + 4) return false;
    at_ += 4;
    return true;
  }

  const char* at_;
  const char* end_;
};

template <typename Take>
bool for_each_entry(std::string_view text, char opener, char closer, Take take) {
  text = trim(text);
  if (text.size() < 2 || text.front() != opener || text.back() != closer) return false;
  text = trim(text.substr(1, text.size() - 2));
  if (text.empty()) return true;
  while (take(text)) {
    if (!text.starts_with(',')) return text.empty();
    text.remove_prefix(1);
  }
  return false;
}

}  // namespace

std::string_view take_json_value(std::string_view& text) {
  Scanner scanner(text);
  if (!scanner.value()) return {};
  scanner.skip_blanks();
  const std::string_view taken(text.data(), scanner.at());
  text.remove_prefix(taken.size());
  return taken;
}

bool split_json_object(std::string_view text, JsonMembers& members) {
  members.clear();
  return for_each_entry(text, '{', '}', [&](std::string_view& rest) {
    const std::string_view name = trim(take_json_value(rest));
    if (!name.starts_with('"') || !rest.starts_with(':')) return false;
    rest.remove_prefix(1);
    return !members.emplace_back(name, trim(take_json_value(rest))).second.empty();
  });
}

std::string_view find_member(const JsonMembers& members, std::string_view name) {
  const auto found = std::ranges::find(members, name, bare_name);
  return found == members.end() ? std::string_view() : found->second;
}

bool split_json_array(std::string_view text, std::vector<std::string_view>& items) {
  items.clear();
  return for_each_entry(text, '[', ']', [&](std::string_view& rest) {
    return !items.emplace_back(trim(take_json_value(rest))).empty();
  });
}

}  // namespace rowcast
