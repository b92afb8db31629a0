#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/options/command.h"

namespace rowcast {

enum class OptionType { kText, kFlag, kNumber, kSize, kChoice };

// What giving an option leads to.
enum class Support {
  kSupported,
  kNoEffect,         // A warning, since the output is the same without it.
  kUnsupported,      // An error, since the output would be wrong without it.
  kMissingProducer,  // It goes unused, since it is for one of Maxwell's producers that rowcast lacks.
  kRemoved,          // Maxwell has dropped it: an error as a flag or if it hides rows, and else a warning.
};

struct OptionSpec {
  std::string_view name;  // A name that ends in a dot stands for a family: every key with that prefix.
  OptionType type = OptionType::kText;
  std::string_view values;  // A placeholder, or the choices with | between them.
  std::string_view default_value;
  std::string_view help;
  std::string_view unsupported_choices;
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  unsigned commands = ~0U;
  bool read_from_files = true;
  bool is_secret = false;
  bool takes_map = false;  // In YAML, a map stands for a list of KEY = VALUE.

  [[nodiscard]] bool is_family() const { return name.ends_with('.'); }
  [[nodiscard]] bool applies_to(Command command) const { return (commands & command_bit(command)) != 0; }
};

// A section of --help and of docs/options.md.
struct OptionGroup {
  std::string_view name;
  std::string_view title;
  std::vector<OptionSpec> options;
  Support support = Support::kSupported;
};

// Returns the value as Options stores it. Throws Error for one that the option does not take.
// `subject` names the option and its source.
std::string checked_value(const OptionSpec& spec, std::string_view value, std::string_view subject);

// The position of `value` among the option's choices.
std::size_t choice_index(const OptionSpec& spec, std::string_view value);

}  // namespace rowcast

// The words in which options are declared.
namespace rowcast::declare {

using Text = std::string_view;

constexpr unsigned kDump = command_bit(Command::kDump);
constexpr unsigned kSeek = command_bit(Command::kSeek);
constexpr unsigned kStatus = command_bit(Command::kStatus);
constexpr unsigned kBootstrap = command_bit(Command::kBootstrap);
constexpr unsigned kRead = command_bit(Command::kRead);
constexpr unsigned kApply = command_bit(Command::kApply);
constexpr unsigned kVerify = command_bit(Command::kVerify);
constexpr unsigned kCheck = command_bit(Command::kCheck);
constexpr unsigned kCutover = command_bit(Command::kCutover);
// The daemon, and the commands that take its flags.
constexpr unsigned kDaemon =
    command_bit(Command::kRun) | kSeek | kStatus | kBootstrap | kVerify | kCheck | kCutover;
// Those, and the commands that read from a broker.
constexpr unsigned kTopics = kDaemon | kRead | kApply;
constexpr std::uint64_t kMaxInt = INT32_MAX;

constexpr OptionSpec text(Text name, Text placeholder, Text default_value, Text help) {
  return {name, OptionType::kText, placeholder, default_value, help};
}

constexpr OptionSpec flag(Text name, bool default_value, Text help) {
  return {name, OptionType::kFlag, "", default_value ? "true" : "false", help};
}

constexpr OptionSpec number(Text name, Text default_value, std::uint64_t min, std::uint64_t max, Text help) {
  return {name, OptionType::kNumber, "N", default_value, help, "", min, max};
}

constexpr OptionSpec size(Text name, Text default_value, std::uint64_t min, std::uint64_t max, Text help) {
  return {name, OptionType::kSize, "SIZE", default_value, help, "", min, max};
}

constexpr OptionSpec choice(Text name, Text choices, Text default_value, Text help, Text unsupported = "") {
  return {name, OptionType::kChoice, choices, default_value, help, unsupported};
}

constexpr OptionSpec only(unsigned commands, OptionSpec spec) {
  spec.commands = commands;
  return spec;
}

constexpr OptionSpec not_in_files(OptionSpec spec) {
  spec.read_from_files = false;
  return spec;
}

constexpr OptionSpec rules(Text name, Text help) {
  OptionSpec spec = text(name, "RULES", "", help);
  spec.takes_map = true;
  return spec;
}

// Blanks around a secret are part of it.
constexpr OptionSpec secret(OptionSpec spec) {
  spec.is_secret = true;
  return spec;
}

}  // namespace rowcast::declare
