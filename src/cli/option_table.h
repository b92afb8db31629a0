#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "rowcast/cli/options.h"

namespace rowcast {

enum class OptionType { kText, kFlag, kNumber, kSize, kChoice };

enum class Standing {
  kBuilt,
  kNoEffect,       // Not built, and the output is the same without it: a warning.
  kNotBuilt,       // The output would be wrong without it: an error.
  kOtherProducer,  // Belongs to a producer that cannot be chosen: unused.
  kRemoved,        // Maxwell no longer has it either: an error as a flag or if it hides rows, else a warning.
};

constexpr unsigned command_bit(Command command) { return 1U << static_cast<unsigned>(command); }

struct OptionSpec {
  std::string_view name;  // One that ends in a dot stands for every key with that prefix.
  OptionType type = OptionType::kText;
  std::string_view values;  // A placeholder, or the choices with | between them.
  std::string_view default_value;
  std::string_view help;
  std::string_view unbuilt_choices;
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  unsigned commands = ~0U;
  bool read_from_files = true;

  [[nodiscard]] bool is_family() const { return name.ends_with('.'); }
  [[nodiscard]] bool applies_to(Command command) const { return (commands & command_bit(command)) != 0; }
};

struct OptionGroup {
  std::string_view name;
  std::string_view title;
  Standing standing;
  std::span<const OptionSpec> options;
};

struct CommandSpec {
  std::string_view name;
  Command command;
  std::string_view usage;
  std::string_view help;
};

std::span<const OptionGroup> option_groups();
std::span<const CommandSpec> command_specs();
std::string_view command_name(Command command);

// An option under the table's spelling of its name. `spec` is null for an unknown name.
struct FoundOption {
  std::string name;
  const OptionSpec* spec = nullptr;
  Standing standing = Standing::kBuilt;
};

// Letter case does not matter, and a dash may stand for an underscore.
FoundOption find_option(std::string_view name);

// For sources that cannot tell a dot from an underscore: variable names and nested YAML keys.
FoundOption find_option_by_words(std::string_view name);

// The one option whose name is `prefix` or starts with it. Throws Error if several do.
FoundOption find_option_by_prefix(std::string_view prefix);

// How many characters must be added, dropped or replaced to make one of the other.
std::size_t edit_distance(std::string_view a, std::string_view b);

// The known name that takes the fewest edits to reach.
std::string_view nearest_option_name(std::string_view name);

// The value as Options stores it. Throws Error for one that the option does not take.
// `subject` names the option and its source.
std::string checked_value(const OptionSpec& spec, std::string_view value, std::string_view subject);

}  // namespace rowcast
