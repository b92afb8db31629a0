#pragma once
#include <string>
#include <string_view>

#include "rowcast/options/loading.h"

// The places that options come from. Each reader throws Error for broken syntax, and none checks a value.
namespace rowcast {

// Throws Error for a value that is not UTF-8, and keeps passwords out of unknown names. Every reader ends
// with it.
Settings vetted(Settings settings);

// Reads YAML if the name says so, and otherwise Java properties.
Settings read_config_file(const OptionTable& table, const std::string& path);
Settings parse_properties(const OptionTable& table, std::string_view text, std::string_view path);
Settings parse_yaml(const OptionTable& table, const std::string& text, std::string_view path);

using OptionLookup = FoundOption (OptionTable::*)(std::string_view) const;

// The variables whose names start with `prefix`, in any letter case. `find` resolves the rest of a name.
Settings read_variables(const OptionTable& table, std::string_view prefix, OptionLookup find);

// The files in $CREDENTIALS_DIRECTORY that are named after an option. The others are not for rowcast.
Settings read_credentials(const OptionTable& table);

// The JSON object in one variable.
Settings read_json_variable(const OptionTable& table, const std::string& variable);

}  // namespace rowcast
