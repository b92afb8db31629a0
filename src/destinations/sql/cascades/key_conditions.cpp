#include "key_conditions.h"

#include <fmt/format.h>

#include <unordered_set>

namespace rowcast::sql {
namespace {

constexpr std::size_t kNoColumn = SIZE_MAX;

std::string test_of(const CopiedKey& key, std::size_t column, const std::vector<std::string>& literals) {
  return fmt::format(fmt::runtime(literals.size() == 1 ? "{} = {}" : "{} IN ({})"), key.compared_name(column),
                     fmt::join(literals, ","));
}

std::string tests_but_for(std::size_t left_out, const CopiedKey& key, const KeyMatch& match) {
  std::string tests;
  for (std::size_t i = 0; i < match.size(); ++i) {
    if (i != left_out) tests.append(tests.empty() ? "" : " AND ").append(test_of(key, i, match[i]));
  }
  return tests;
}

// Chooses the column with the most values, among those whose literals every target takes in a list.
std::size_t listed_column(const CopiedKey& key, std::span<const KeyMatch> matches) {
  std::size_t best = kNoColumn;
  std::size_t most = 0;
  for (std::size_t i = 0; i < key.columns().size(); ++i) {
    const KeyColumn& column = key.columns()[i];
    if (column.kind != Value::Kind::kText && column.kind != Value::Kind::kBytes &&
        !is_integer(column.source->type))
      continue;
    std::unordered_set<std::string_view> values;
    for (const KeyMatch& match : matches) values.insert(match[i].front());
    if (values.size() > most) std::tie(best, most) = std::pair(i, values.size());
  }
  return best;
}

}  // namespace

std::vector<KeyMatch> matches_of(const CopiedKey& key, std::span<const KeyTexts> values,
                                 Spellings& spellings) {
  std::vector<KeyMatch> matches(values.size(), KeyMatch(key.columns().size()));
  for (std::size_t i = 0; i < key.columns().size(); ++i) {
    const KeyColumn& column = key.columns()[i];
    if (column.is_hashed || !has_loose_collation(*column.source)) {
      for (std::size_t at = 0; at < values.size(); ++at)
        matches[at][i].push_back(key.literal(i, values[at][i]));
      continue;
    }
    std::vector<std::string> texts;
    for (const KeyTexts& value : values) texts.push_back(value[i]);
    const std::vector<std::set<std::string>> equals = spellings.of(key.only(i), texts);
    for (std::size_t at = 0; at < values.size(); ++at) {
      for (const std::string& text : equals[at]) matches[at][i].push_back(key.literal(i, text));
    }
  }
  return matches;
}

std::string condition_for(const CopiedKey& key, const KeyMatch& match) {
  return tests_but_for(kNoColumn, key, match);
}

// Keys that differ in one column only share an IN list.
std::vector<std::string> conditions_for(const CopiedKey& key, std::span<const KeyMatch> matches) {
  const std::size_t listed = listed_column(key, matches);
  std::map<std::string, std::vector<std::string>> lists;
  for (const KeyMatch& match : matches) {
    std::vector<std::string>& list = lists[tests_but_for(listed, key, match)];
    if (listed != kNoColumn) list.insert(list.end(), match[listed].begin(), match[listed].end());
  }
  std::vector<std::string> conditions;
  std::size_t alternatives = 0;
  const auto add = [&](const std::string& tests) {
    if (conditions.empty() || alternatives == kMostAlternatives ||
        conditions.back().size() + tests.size() > kConditionBytes) {
      conditions.emplace_back();
      alternatives = 0;
    }
    conditions.back().append(alternatives++ == 0 ? "(" : " OR (").append(tests).append(")");
  };
  for (auto& [others, list] : lists) {
    if (list.empty()) add(others);
    std::vector<std::string> some;
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < list.size(); ++i) {
      bytes += some.emplace_back(std::move(list[i])).size() + 1;
      if (bytes < kConditionBytes && i + 1 < list.size()) continue;
      add(others + (others.empty() ? "" : " AND ") + test_of(key, listed, std::exchange(some, {})));
      bytes = 0;
    }
  }
  return conditions;
}

}  // namespace rowcast::sql
