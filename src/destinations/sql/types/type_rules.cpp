#include "rowcast/destinations/sql/type_rules.h"

#include <fmt/format.h>

#include "../tables/describing.h"
#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

[[noreturn]] void refuse_type_rule(std::string_view rule, std::string_view cause) {
  throw Error(
      "sql_types cannot read \"{}\": {}. Write TYPE = TYPE or DATABASE.TABLE.COLUMN = TYPE, with commas "
      "between the rules.",
      rule, cause);
}

bool opens_rule_text(char c) { return c == '`' || c == '\'' || c == '"' || c == '/'; }

// Splits at the separators that lie outside parentheses, quotes and regexes.
std::vector<std::string_view> split_rule_text(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size() && depth >= 0; ++at) {
    const char c = text[at];
    if (opens_rule_text(c)) {
      while (++at < text.size() && text[at] != c) at += c == '/' && text[at] == '\\' ? 1 : 0;
      if (at >= text.size()) refuse_type_rule(text, fmt::format("a {} is not closed", c));
    } else if (c == separator && depth == 0) {
      pieces.push_back(trim(text.substr(start, at - start)));
      start = at + 1;
    }
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
  }
  if (depth != 0) refuse_type_rule(text, "its parentheses do not match");
  pieces.push_back(trim(text.substr(start)));
  return pieces;
}

enum class RuleName { kTableOrDatabase, kColumn };

Pattern rule_pattern(std::string_view rule, std::string_view part, RuleName name) {
  if (part == "*") return Pattern::anything();
  if (part.empty()) refuse_type_rule(rule, "a name is missing");
  const bool is_enclosed = opens_rule_text(part.front()) && part.back() == part.front();
  if (!is_enclosed && part.find_first_of("*`'\"/ ") != std::string_view::npos)
    refuse_type_rule(rule, fmt::format("{} is no name, `name`, /regex/ or *", part));
  const std::string_view inner = is_enclosed ? part.substr(1, part.size() - 2) : part;
  if (part.front() != '/') return Pattern::exact(name == RuleName::kColumn ? fold_case(inner) : inner);
  try {
    return Pattern::regex(fmt::format("{}{}", name == RuleName::kColumn ? "(?i)" : "", inner));
  } catch (const Error& failure) {
    refuse_type_rule(rule, fmt::format("{} is a bad regex, {}", part, failure.what()));
  }
}

void read_source_type(std::string_view text, TypeRule& rule) {
  constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
      {"bool", "tinyint"}, {"boolean", "tinyint"}, {"integer", "int"}, {"numeric", "decimal"}};
  std::string name;
  Column column = sized_column(text, name);
  std::vector<std::string_view> words = split_list(name, ' ');
  if (words.size() == 2 && (words[1] == "unsigned" || words[1] == "signed")) {
    rule.lacks_sign = words[1] == "unsigned";
    words.pop_back();
  }
  std::string_view word = words.size() == 1 ? words[0] : "";
  if (word.starts_with("bool")) column.length = 1;
  for (const auto& [alias, meaning] : kAliases) word = word == alias ? meaning : word;
  const std::optional<ColumnType> type = type_named(word);
  if (!type || (text.find('(') != std::string_view::npos && !column.length))
    refuse_type_rule(rule.text, fmt::format("the source has no type \"{}\"", text));
  column.type = *type;
  if (has_time_of_day(*type) && column.length)
    column.scale = static_cast<std::uint8_t>(std::exchange(column.length, std::nullopt).value_or(0));
  rule.source_type = std::move(column);
}

TypeRule read_type_rule(std::string_view text) {
  const std::vector<std::string_view> sides = split_rule_text(text, '=');
  if (sides.size() != 2 || sides[0].empty() || sides[1].empty())
    refuse_type_rule(text, "it needs one = with something on each side");
  if (mentions_any(sides[1], {";", "--", "/", "#", "\\"}))
    refuse_type_rule(text, fmt::format("\"{}\" is more than a type", sides[1]));
  TypeRule rule{.text = std::string(text), .target_type = std::string(sides[1])};
  const std::vector<std::string_view> parts = split_rule_text(sides[0], '.');
  if (parts.size() == 1) {
    read_source_type(parts[0], rule);
  } else if (parts.size() == 3) {
    rule.names = {rule_pattern(text, parts[0], RuleName::kTableOrDatabase),
                  rule_pattern(text, parts[1], RuleName::kTableOrDatabase),
                  rule_pattern(text, parts[2], RuleName::kColumn)};
  } else {
    refuse_type_rule(text, "a column's name has three parts");
  }
  return rule;
}

// Any rule for columns is more specific than one for a type.
std::ptrdiff_t specificity_of(const TypeRule& rule) {
  constexpr std::ptrdiff_t kOfColumns = 4;
  if (!rule.source_type) return kOfColumns + std::ranges::count_if(rule.names, &Pattern::is_exact);
  return (rule.source_type->length ? 1 : 0) + (rule.source_type->scale ? 1 : 0) + (rule.lacks_sign ? 1 : 0);
}

}  // namespace

bool TypeRule::matches(const TableName& table, const Column& column) const {
  if (!source_type) {
    return names[0].matches(table.database) && names[1].matches(table.table) &&
           names[2].matches(names[2].is_exact() ? fold_case(column.name) : column.name);
  }
  return source_type->type == column.type && (!source_type->length || source_type->length == column.length) &&
         (!source_type->scale || source_type->scale == column.scale.value_or(0)) &&
         (!lacks_sign || lacks_sign == column.lacks_sign());
}

TypeRules::TypeRules(std::string_view text) {
  for (const std::string_view rule : split_rule_text(text, ',')) {
    if (!rule.empty()) rules_.push_back(read_type_rule(rule));
  }
}

const TypeRule* TypeRules::find(const TableName& table, const Column& column) const {
  const TypeRule* best = nullptr;
  for (const TypeRule& rule : rules_) {
    if (rule.matches(table, column) && (best == nullptr || specificity_of(rule) >= specificity_of(*best)))
      best = &rule;
  }
  return best;
}

}  // namespace rowcast::sql
