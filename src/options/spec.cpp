#include "rowcast/options/spec.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// A longer or odder value may have swallowed the next setting, and with it a password.
std::string shown(std::string_view value) {
  if (value.size() > 40 || value.find_first_of("=:@") != std::string_view::npos) return "the value given";
  return fmt::format("\"{}\"", value);
}

std::string listed(std::string_view choices) {
  return fmt::format("{}", fmt::join(split_list(choices, '|'), ", "));
}

std::optional<std::string> match_choice(std::string_view choices, std::string_view value) {
  for (const std::string_view choice : split_list(choices, '|')) {
    if (equals_ignoring_case(choice, value)) return std::string(choice);
  }
  return std::nullopt;
}

// How many bits a unit such as M, MB or MiB shifts by.
std::optional<unsigned> unit_shift(std::string_view unit) {
  constexpr std::string_view kUnits[] = {"b", "k|kb|kib", "m|mb|mib", "g|gb|gib", "t|tb|tib"};
  for (unsigned power = 0; power < std::size(kUnits); ++power) {
    if (match_choice(kUnits[power], unit)) return 10 * power;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> number_in_range(const OptionSpec& spec, std::string_view value) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  const std::string_view unit = trim(value.substr(end - value.data()));
  if (error != std::errc() || (!unit.empty() && spec.type != OptionType::kSize)) return std::nullopt;
  const std::optional<unsigned> shift = unit.empty() ? 0 : unit_shift(unit);
  if (!shift || number > spec.max >> *shift || number << *shift < spec.min) return std::nullopt;
  return number << *shift;
}

}  // namespace

std::string checked_value(const OptionSpec& spec, std::string_view value, std::string_view subject) {
  switch (spec.type) {
    case OptionType::kText:
      break;
    case OptionType::kFlag:
      if (auto match = match_choice("true|false", value)) return *match;
      throw Error("{} must be true or false, not {}.", subject, shown(value));
    case OptionType::kChoice:
      if (auto match = match_choice(spec.values, value)) return *match;
      if (const auto match = match_choice(spec.unsupported_choices, value)) {
        throw Error("{} asks for {}, which this version of rowcast does not support. Choose from: {}.",
                    subject, *match, listed(spec.values));
      }
      throw Error("{} cannot be {}. Choose from: {}.", subject, shown(value), listed(spec.values));
    case OptionType::kNumber:
      if (const auto number = number_in_range(spec, value)) return std::to_string(*number);
      throw Error("{} must be a whole number from {} to {}, not {}.", subject, spec.min, spec.max,
                  shown(value));
    case OptionType::kSize:
      if (const auto number = number_in_range(spec, value)) return std::to_string(*number);
      throw Error("{} must be a whole size from {}K to {}G, such as {}, not {}.", subject, spec.min >> 10,
                  spec.max >> 30, spec.default_value, shown(value));
  }
  return std::string(value);
}

std::size_t choice_index(const OptionSpec& spec, std::string_view value) {
  const auto choices = split_list(spec.values, '|');
  return std::ranges::find(choices, value) - choices.begin();
}

}  // namespace rowcast
