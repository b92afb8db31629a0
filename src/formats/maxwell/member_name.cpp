#include "member_name.h"

#include <array>
#include <locale>

#include "../json_output.h"

namespace rowcast {
namespace {

// Moves the first character of `rest` to `out`, in upper case.
void move_capital(std::string_view& rest, std::string& out) {
  static const std::locale kUnicode("C.UTF-8");
  const auto& utf8 = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(kUnicode);
  std::mbstate_t state{};
  wchar_t letter = 0;
  wchar_t* decoded = nullptr;
  const char* after = nullptr;
  utf8.in(state, rest.data(), rest.data() + rest.size(), after, &letter, &letter + 1, decoded);
  if (decoded == &letter) return;
  rest.remove_prefix(static_cast<std::size_t>(after - rest.data()));

  const wchar_t capital = std::toupper(letter, kUnicode);
  const wchar_t* encoded = nullptr;
  std::array<char, 8> bytes{};
  char* end = nullptr;
  utf8.out(state, &capital, &capital + 1, encoded, bytes.data(), bytes.data() + bytes.size(), end);
  out.append(bytes.data(), end);
}

std::string camel_case(std::string_view name) {
  const std::size_t first = name.find_first_not_of('_');
  if (first == std::string_view::npos) return std::string(name);
  std::string_view rest = name.substr(first, name.find_last_not_of('_') + 1 - first);
  std::string renamed;
  for (std::size_t gap = rest.find('_'); gap != std::string_view::npos; gap = rest.find('_')) {
    renamed += rest.substr(0, gap);
    rest.remove_prefix(gap + 1);
    move_capital(rest, renamed);
  }
  return renamed += rest;
}

}  // namespace

std::string member_name(std::string_view name, const OutputConfig& config) {
  return (config.camel_case ? in_quotes(camel_case(name)) : in_quotes(name)) + ':';
}

}  // namespace rowcast
