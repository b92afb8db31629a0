#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "rowcast/options/options.h"

namespace rowcast {

constexpr std::size_t kMaxConfigFileBytes = 256 << 10;

// An option as one source gives it. Its value is not checked yet.
struct Setting {
  FoundOption option;
  std::string value;
  std::string origin;  // Such as "config.properties, line 3".
};

using Settings = std::vector<Setting>;
using SettingsByName = std::map<std::string, Setting, std::less<>>;

struct CommandLine {
  Command command = Command::kRun;
  std::vector<std::string> arguments;
  Settings settings;  // Each is of a known option.
};

// Throws Error for an unknown or repeated flag.
CommandLine read_command_line(const OptionTable& table, int argc, char** argv);

// Only the first loading sets up the log, since a reload may yet be refused.
enum class Loading : std::uint8_t { kAtStart, kAgain };

struct LoadedOptions {
  Options options;
  SettingsByName settings;  // Where each given option has come from.
};

// Adds the variables and files to the flags, and checks each value. It logs any warnings, at the start after
// it has applied log_level and log_format. Throws Error for a usage error.
LoadedOptions gather_options(const OptionTable& table, const CommandLine& line, Loading loading);

void apply_log_level(const Options& options);

}  // namespace rowcast
