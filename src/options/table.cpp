#include "rowcast/options/table.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// A name that holds a hash's salt ends with it, and there every character counts.
std::size_t size_without_salt(std::string_view name) {
  const std::string words = to_ascii_lower(name);
  const std::size_t at = std::min(words.find(".with.salt."), words.find("_with_salt_"));
  return at == std::string::npos ? name.size() : at + std::string_view(".with.salt.").size();
}

// Returns the name in lower case, with underscores for each of `separators`.
std::string folded(std::string_view name, std::string_view separators) {
  std::string result = to_ascii_lower(name);
  for (const char separator : separators) std::ranges::replace(result, separator, '_');
  return result;
}

template <typename Predicate>
std::vector<FoundOption> options_where(const OptionTable& table, const Predicate& matches) {
  std::vector<FoundOption> found;
  for (const OptionGroup& group : table.groups()) {
    for (const OptionSpec& spec : group.options) {
      if (matches(spec, group.support)) found.push_back({std::string(spec.name), &spec, group.support});
    }
  }
  return found;
}

FoundOption find_folded(const OptionTable& table, std::string_view name, std::string_view separators) {
  const std::string wanted = folded(name, separators);
  auto found = options_where(table, [&](const OptionSpec& spec, Support) {
    return spec.name.size() == wanted.size() && !spec.is_family() && folded(spec.name, separators) == wanted;
  });
  if (!found.empty()) return found.front();

  found = options_where(table, [&](const OptionSpec& spec, Support) {
    return spec.is_family() && wanted.size() > spec.name.size() &&
           wanted.starts_with(folded(spec.name, separators));
  });
  if (found.empty()) return {std::string(name)};
  const std::string_view key = name.substr(found.front().name.size());
  found.front().name += to_ascii_lower(key.substr(0, size_without_salt(key)));
  found.front().name += key.substr(size_without_salt(key));
  return found.front();
}

}  // namespace

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

void OptionTable::add(const OptionGroup& group) {
  auto joined = std::ranges::find(groups_, group.name, &OptionGroup::name);
  if (joined == groups_.end()) joined = groups_.insert(joined, {group.name, group.title, {}, group.support});
  for (const OptionSpec& spec : group.options) {
    if (!options_where(*this, [&](const OptionSpec& known, Support) {
           return known.name == spec.name;
         }).empty())
      throw std::logic_error("two options are named " + std::string(spec.name));
    joined->options.push_back(spec);
  }
}

FoundOption OptionTable::find(std::string_view name) const { return find_folded(*this, name, "-"); }

FoundOption OptionTable::find_by_words(std::string_view name) const {
  FoundOption found = find_folded(*this, name, "-.");
  if (found.spec != nullptr && found.spec->is_family()) {
    std::replace(found.name.begin() + std::ssize(found.spec->name),
                 found.name.begin() + static_cast<std::ptrdiff_t>(size_without_salt(found.name)), '_', '.');
  }
  return found;
}

FoundOption OptionTable::find_by_prefix(std::string_view prefix) const {
  const std::string wanted = folded(prefix, "-");
  FoundOption exact = find(prefix);
  if (wanted.empty() || (exact.spec != nullptr && !exact.spec->is_family())) return exact;

  const auto found = options_where(*this, [&](const OptionSpec& spec, Support support) {
    return !spec.is_family() && support != Support::kRemoved && folded(spec.name, "-").starts_with(wanted);
  });
  if (found.size() <= 1) return found.empty() ? exact : found.front();
  std::string names;
  for (const FoundOption& option : found) names += (names.empty() ? "--" : ", --") + option.name;
  throw Error("--{} is ambiguous. Write one of {}.", prefix, names);
}

std::string_view OptionTable::nearest_name(std::string_view name) const {
  constexpr std::size_t kLongerThanAnyName = 48;
  const std::string wanted = folded(name.substr(0, kLongerThanAnyName), "-");
  // It may be a known name under a section that does not exist, such as mysql.host.
  const FoundOption last_part = find(wanted.substr(wanted.rfind('.') + 1));
  if (last_part.spec != nullptr) return last_part.spec->name;

  const auto known = options_where(*this, [](const OptionSpec& spec, Support support) {
    return !spec.is_family() && support != Support::kRemoved;
  });
  std::vector<std::size_t> distances;
  distances.reserve(known.size());
  for (const FoundOption& option : known)
    distances.push_back(edit_distance(wanted, folded(option.name, "-")));
  return known[std::ranges::min_element(distances) - distances.begin()].spec->name;
}

}  // namespace rowcast
