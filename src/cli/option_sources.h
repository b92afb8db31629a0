#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "option_table.h"

// The places that options come from. Each reader throws Error for broken syntax, and none checks a value.
namespace rowcast {

constexpr std::size_t kMaxConfigFileBytes = 256 << 10;

struct Setting {
  FoundOption option;
  std::string value;
  std::string origin;  // Such as "config.properties, line 3".
};

using Settings = std::vector<Setting>;

struct CommandLine {
  Command command = Command::kRun;
  std::vector<std::string> arguments;
  Settings settings;  // All of known options.
};

// Throws Error for a value that is not UTF-8, and keeps passwords out of unknown names. Every reader ends
// with it.
Settings vetted(Settings settings);

CommandLine read_command_line(int argc, char** argv);

// YAML if the name says so, else Java properties.
Settings read_config_file(const std::string& path);
Settings parse_properties(std::string_view text, std::string_view path);
Settings parse_yaml(const std::string& text, std::string_view path);

// The variables whose names start with `prefix`, in any letter case. `find` resolves the rest of a name.
Settings read_variables(std::string_view prefix, FoundOption (*find)(std::string_view));

// The files in $CREDENTIALS_DIRECTORY that are named after an option. The others are not for rowcast.
Settings read_credentials();

// The JSON object in one variable.
Settings read_json_variable(const std::string& variable);

}  // namespace rowcast
