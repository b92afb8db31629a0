#pragma once
#include "spellings.h"

namespace rowcast::sql {

// The longest condition, which leaves room for a dialect to repeat it within a statement.
constexpr std::size_t kConditionBytes = std::size_t{48} << 10;
// Parsers nest each OR and each WHEN, and limit the depth.
constexpr std::size_t kMostAlternatives = 200;

// For each column of a key, the literals of the values that equal the parent's.
using KeyMatch = std::vector<std::vector<std::string>>;

std::vector<KeyMatch> matches_of(const CopiedKey& key, std::span<const KeyTexts> values,
                                 Spellings& spellings);

// Returns the condition for the rows with that key.
std::string condition_for(const CopiedKey& key, const KeyMatch& match);
// Returns few conditions, which together are met by the rows with any of those keys.
std::vector<std::string> conditions_for(const CopiedKey& key, std::span<const KeyMatch> matches);

}  // namespace rowcast::sql
