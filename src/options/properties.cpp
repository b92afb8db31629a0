#include <algorithm>
#include <charconv>
#include <codecvt>
#include <locale>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "sources.h"

// The syntax of java.util.Properties, in UTF-8.
namespace rowcast {
namespace {

constexpr std::string_view kBlanks = " \t\f";

void skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
}

// Takes one line, ended by LF, CRLF or CR, without its leading blanks.
std::string_view take_line(std::string_view& text) {
  skip_blanks(text);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  if (text.starts_with('\r')) text.remove_prefix(1);
  if (text.starts_with('\n')) text.remove_prefix(1);
  return line;
}

bool continues(std::string_view line) {
  const std::size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
  return backslashes % 2 == 1;
}

// Takes a run of \uXXXX escapes together, since two of them may make one character.
std::string take_unicode_escapes(std::string_view& text, std::string_view origin) {
  constexpr std::size_t kEscapeSize = 6;
  std::u16string units;
  bool valid = true;
  while (valid && text.starts_with("\\u")) {
    std::uint16_t unit = 0;
    const char* end = text.data() + std::min(text.size(), kEscapeSize);
    valid = std::from_chars(text.data() + 2, end, unit, 16).ptr == end && text.size() >= kEscapeSize;
    units += static_cast<char16_t>(unit);
    text.remove_prefix(end - text.data());
  }
  std::wstring_convert<std::codecvt_utf8_utf16<char16_t>, char16_t> converter("");
  std::string utf8 = converter.to_bytes(units);
  if (!valid || converter.converted() != units.size()) {
    throw Error("{} has a \\u that is not a character in four hex digits. Write a backslash as \\\\.",
                origin);
  }
  return utf8;
}

// Takes text up to the first of `ends` that is not escaped.
std::string take_unescaped(std::string_view& text, std::string_view ends, std::string_view origin) {
  std::string taken;
  while (!text.empty() && ends.find(text.front()) == std::string_view::npos) {
    if (text.starts_with("\\u")) {
      taken += take_unicode_escapes(text, origin);
    } else if (text.front() == '\\' && text.size() > 1) {
      const std::size_t control = std::string_view("tnrf").find(text[1]);
      taken += control == std::string_view::npos ? text[1] : "\t\n\r\f"[control];
      text.remove_prefix(2);
    } else {
      taken += text.front();
      text.remove_prefix(1);
    }
  }
  return taken;
}

Setting parse_entry(const OptionTable& table, std::string_view entry, const std::string& origin) {
  const std::string key = take_unescaped(entry, "=: \t\f", origin);
  skip_blanks(entry);
  if (entry.starts_with('=') || entry.starts_with(':')) entry.remove_prefix(1);
  skip_blanks(entry);
  return {table.find(key), take_unescaped(entry, "", origin), origin};
}

}  // namespace

Settings parse_properties(const OptionTable& table, std::string_view text, std::string_view path) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("{} is not UTF-8 text; it may be UTF-16. Save it as UTF-8.", path);
  }
  text = without_byte_order_mark(text);

  Settings settings;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_line(text);
    if (line.empty() || line.front() == '#' || line.front() == '!') continue;
    const std::string origin = fmt::format("{}, line {}", path, number);
    std::string entry;
    for (; continues(line); line = take_line(text), ++number) entry += line.substr(0, line.size() - 1);
    settings.push_back(parse_entry(table, entry.append(line), origin));
  }
  return settings;
}

}  // namespace rowcast
