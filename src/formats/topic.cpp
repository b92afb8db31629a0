#include "topic.h"

#include <algorithm>
#include <array>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::size_t kMaxTopicBytes = 249;
constexpr std::array<std::string_view, 3> kPlaceholders = {"%{database}", "%{table}", "%{type}"};

bool is_legal(char c) {
  const char lower = ascii_lower(c);
  return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '.' || c == '_' || c == '-';
}

void append_cleaned(std::string_view name, std::string& topic) {
  for (const char c : name) {
    const bool continues_character = (c & 0xC0) == 0x80;
    if (!continues_character) topic += is_legal(c) ? c : '_';
  }
}

std::string substitute(std::string_view pattern, const std::array<std::string_view, 3>& values) {
  std::string topic;
  while (!pattern.empty()) {
    const auto* const found =
        std::ranges::find_if(kPlaceholders, [&](std::string_view name) { return pattern.starts_with(name); });
    if (found == kPlaceholders.end()) {
      topic += pattern.front();
      pattern.remove_prefix(1);
    } else {
      append_cleaned(values[found - kPlaceholders.begin()], topic);
      pattern.remove_prefix(found->size());
    }
  }
  return topic;
}

bool is_reserved(std::string_view topic) { return topic.empty() || topic == "." || topic == ".."; }

}  // namespace

void check_topic_template(std::string_view pattern, std::string_view option) {
  const std::string sample = substitute(pattern, {"x", "x", "x"});
  if (std::ranges::all_of(sample, is_legal) && sample.size() <= kMaxTopicBytes && !is_reserved(sample))
    return;
  throw Error(
      "{}={} cannot name a topic. Use up to {} letters, digits, dots, underscores and dashes, with any of "
      "%{{database}}, %{{table}} and %{{type}}",
      option, pattern, kMaxTopicBytes);
}

std::string fill_topic(std::string_view pattern, const TableName& source, std::string_view type) {
  const std::string topic = substitute(pattern, {source.database, source.table, type});
  return is_reserved(topic) ? std::string(std::max<std::size_t>(topic.size(), 1), '_')
                            : topic.substr(0, kMaxTopicBytes);
}

std::string topic_named(std::string_view name) {
  return fill_topic(kPlaceholders[0], {std::string(name), ""}, "");
}

}  // namespace rowcast
