#include "topic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::array<std::string_view, 3> kPlaceholders = {"%{database}", "%{table}", "%{type}"};

bool continues_character(char c) { return (c & 0xC0) == 0x80; }

bool is_legal(char c, const NameRules& rules) {
  if ((c & 0x80) != 0) return rules.allows_non_ascii;
  const char lower = ascii_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') ||
         rules.punctuation.find(c) != std::string_view::npos;
}

void append_cleaned(std::string_view name, const NameRules& rules, std::string& topic) {
  for (const char c : name) {
    if (is_legal(c, rules)) {
      topic += c;
    } else if (!continues_character(c)) {
      topic += '_';
    }
  }
}

std::string legal_characters(const NameRules& rules) {
  if (rules.punctuation == NameRules().punctuation) return "letters, digits, dots, underscores and dashes";
  return fmt::format("letters, digits and the signs {}", rules.punctuation);
}

std::string substitute(std::string_view pattern, const std::array<std::string_view, 3>& values,
                       const NameRules& rules) {
  std::string topic;
  while (!pattern.empty()) {
    const auto* const found =
        std::ranges::find_if(kPlaceholders, [&](std::string_view name) { return pattern.starts_with(name); });
    if (found == kPlaceholders.end()) {
      topic += pattern.front();
      pattern.remove_prefix(1);
    } else {
      append_cleaned(values[found - kPlaceholders.begin()], rules, topic);
      pattern.remove_prefix(found->size());
    }
  }
  return topic;
}

bool is_reserved(std::string_view topic) { return topic.empty() || topic == "." || topic == ".."; }

}  // namespace

void check_topic_template(std::string_view pattern, std::string_view option, const NameRules& rules) {
  const std::string sample = substitute(pattern, {"x", "x", "x"}, rules);
  if (std::ranges::all_of(sample, [&](char c) { return is_legal(c, rules); }) &&
      sample.size() <= rules.max_bytes && !is_reserved(sample))
    return;
  throw Error(
      "{}={} cannot name a topic. Use up to {} {}, with any of "
      "%{{database}}, %{{table}} and %{{type}}",
      option, pattern, rules.max_bytes, legal_characters(rules));
}

std::string fill_topic(std::string_view pattern, const TableName& source, std::string_view type,
                       const NameRules& rules) {
  const std::string topic = substitute(pattern, {source.database, source.table, type}, rules);
  if (is_reserved(topic)) return std::string(std::max<std::size_t>(topic.size(), 1), '_');
  std::size_t size = std::min(topic.size(), rules.max_bytes);
  while (size > 0 && continues_character(topic[size])) --size;
  return topic.substr(0, size);
}

std::string topic_named(std::string_view name, const NameRules& rules) {
  return fill_topic(kPlaceholders[0], {std::string(name), ""}, "", rules);
}

}  // namespace rowcast
