#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/options/spec.h"

namespace rowcast {

// An option under the table's spelling of its name. `spec` is null for an unknown name.
struct FoundOption {
  std::string name;
  const OptionSpec* spec = nullptr;
  Support support = Support::kSupported;
};

// Every option that the program knows. The parsers, --help and docs/options.md all work from it.
class OptionTable {
 public:
  // The options join an earlier group of that name, if there is one. Throws std::logic_error for an option
  // that the table already has. What the lookups have returned before is no longer valid.
  void add(const OptionGroup& group);

  [[nodiscard]] const std::vector<OptionGroup>& groups() const { return groups_; }

  // Letter case does not matter, and a dash may stand for an underscore.
  [[nodiscard]] FoundOption find(std::string_view name) const;
  // Dots match underscores too, since variable names and nested YAML keys cannot tell them apart.
  [[nodiscard]] FoundOption find_by_words(std::string_view name) const;
  // Finds the one option whose name is `prefix` or starts with it. Throws Error if several do.
  [[nodiscard]] FoundOption find_by_prefix(std::string_view prefix) const;
  // The known name that takes the fewest edits to reach.
  [[nodiscard]] std::string_view nearest_name(std::string_view name) const;

 private:
  std::vector<OptionGroup> groups_;
};

// How many characters must be added, dropped or replaced to make one of the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace rowcast
