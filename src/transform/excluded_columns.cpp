#include "excluded_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

bool is_delimiter(char c) { return c == '/' || c == '`' || c == '\'' || c == '"'; }

// The pieces between the dots that lie outside quotes and regexes.
std::vector<std::string_view> parts_of_entry(std::string_view entry) {
  std::vector<std::string_view> parts;
  for (std::string_view rest = entry;;) {
    std::size_t end = rest.find('.');
    if (!rest.empty() && is_delimiter(rest.front())) {
      const std::size_t closer = rest.find(std::string{rest.front(), '.'}, 1);
      end = closer == std::string_view::npos ? closer : closer + 1;
    }
    const std::string_view part = parts.emplace_back(trim(rest.substr(0, end)));
    const bool is_open =
        !part.empty() && is_delimiter(part.front()) && (part.size() < 2 || part.back() != part.front());
    if (part.empty() || is_open || parts.size() > 3) {
      throw Error(
          "exclude_columns cannot read {}. Write NAME, `NAME`, /REGEX/ with no comma in it, or "
          "DATABASE.TABLE.COLUMN",
          entry);
    }
    if (end == std::string_view::npos) return parts;
    rest.remove_prefix(end + 1);
  }
}

std::vector<Pattern> spellings_of(std::string_view part) {
  if (part == "*") return {Pattern::anything()};
  if (!is_delimiter(part.front())) {
    if (part.find('*') != std::string_view::npos)
      throw Error(
          "exclude_columns has {}, but * stands only for a whole name. Write a regex, such as /tmp_.*/",
          part);
    if (part.find_first_of(";\n") != std::string_view::npos || part.find(" #") != std::string_view::npos ||
        part.find("\t#") != std::string_view::npos) {
      throw Error(
          "exclude_columns has {}, which would hide nothing. Put commas between names, a comment on a line "
          "of "
          "its own, and a name with such signs in backticks",
          part);
    }
    return {Pattern::exact(fold_case(part))};
  }
  const std::string_view inner = part.substr(1, part.size() - 2);
  if (part.front() != '/') return {Pattern::exact(fold_case(inner))};
  try {
    // A regex that says what a name is not can match less once it ignores case.
    return {Pattern::regex(inner, Pattern::Scope::kWhole),
            Pattern::regex(fmt::format("(?i){}", inner), Pattern::Scope::kWhole)};
  } catch (const Error& error) {
    throw Error("exclude_columns has the bad regex {}: {}", part, error.what());
  }
}

bool matches_in_any_case(const std::vector<Pattern>& spellings, std::string_view name) {
  return std::ranges::any_of(spellings, [&](const Pattern& pattern) {
    return pattern.is_exact() ? pattern.matches(fold_case(name)) : pattern.matches(name);
  });
}

}  // namespace

ExcludedColumns::ExcludedColumns(std::string_view list) {
  const Spellings any = spellings_of("*");
  for (const std::string_view entry : split_list(list, ',')) {
    std::vector<std::string_view> parts = parts_of_entry(entry);
    // A column's own name may hold dots.
    if (parts.size() > 1) rules_.push_back({any, any, {Pattern::exact(fold_case(entry))}, true});
    parts.insert(parts.begin(), 3 - parts.size(), "*");
    rules_.push_back({spellings_of(parts[0]), spellings_of(parts[1]), spellings_of(parts[2])});
  }
}

bool ExcludedColumns::Rule::covers(const TableName& name) const {
  return matches_in_any_case(database, name.database) && matches_in_any_case(table, name.table);
}

bool ExcludedColumns::contains(const TableName& table, std::string_view column) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return matches_in_any_case(rule.column, column) && rule.covers(table);
  });
}

bool ExcludedColumns::may_cover(const TableName& table) const {
  return std::ranges::any_of(rules_,
                             [&](const Rule& rule) { return !rule.is_second_reading && rule.covers(table); });
}

}  // namespace rowcast
