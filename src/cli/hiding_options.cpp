#include "hiding_options.h"

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::string_view kHidingOptions[] = {"filter", "exclude_columns", "encrypt", "secret_key",
                                               "javascript"};

constexpr std::string_view kOnCommandLine = "on the command line";

// In lower case, without separators, and without a hash's salt.
std::string letters_of(std::string_view name) {
  std::string letters = to_ascii_lower(name);
  std::erase_if(letters, [](char c) { return c == '.' || c == '_' || c == '-'; });
  return letters.substr(0, letters.find("withsalt"));
}

// Debezium's hashes have their salt in the name, and it is a secret.
std::string_view without_salt(std::string_view name) {
  return name.substr(0, to_ascii_lower(name).find("salt"));
}

std::string shown_name(const Setting& setting) {
  return fmt::format("{} ({})", without_salt(setting.option.name), setting.origin);
}

// By the words that Maxwell, Debezium and Kafka Connect use for it.
bool sounds_like_hiding(std::string_view name) {
  constexpr std::string_view kWords[] = {
      "mask",       "exclu",      "blacklist",  "whitelist",
      "denylist",   "allowlist",  "encrypt",    "filter",
      "redact",     "transforms", "truncateto", "includelist",
      "includecol", "includetab", "included",   "selectstatementoverrides"};
  const std::string letters = letters_of(name);
  return letters == "include" || std::ranges::any_of(kWords, [&](std::string_view word) {
           return letters.find(word) != std::string::npos;
         });
}

bool is_misspelt_hiding_option(std::string_view name) {
  constexpr std::size_t kMostEdits = 2;
  const std::string letters = letters_of(name.substr(name.rfind('.') + 1));
  return std::ranges::any_of(kHidingOptions, [&](std::string_view option) {
    const std::string meant = letters_of(option);
    return letters.size() + 1 >= meant.size() && letters.size() <= meant.size() + kMostEdits &&
           edit_distance(letters, meant) <= kMostEdits;
  });
}

bool is_debeziums(std::string_view name) { return name.starts_with("debezium."); }

bool hides(const Setting& setting) {
  const std::string& name = setting.option.name;
  if (setting.value.empty() || (name == "encrypt" && equals_ignoring_case(setting.value, "none")))
    return false;
  return is_debeziums(name) ? sounds_like_hiding(name) : std::ranges::count(kHidingOptions, name) > 0;
}

// What stands in the way of an option that a command that puts out rows is given. Empty if nothing does.
std::string obstacle_to(std::string_view name, const Options& options) {
  if (name == "filter" || name == "exclude_columns" || name == "secret_key") return "";
  if (options.command() == Command::kRead)
    return "rowcast read. Leave it out; filter and exclude_columns work there";
  if (options.command() == Command::kApply || options.command() == Command::kVerify ||
      options.text("producer") == "sql")
    return "a SQL copy. Leave it out; filter and exclude_columns work there";
  const std::string format = options.text("output_format");
  const std::string_view needed = is_debeziums(name) ? "debezium" : "maxwell";
  if (format == needed) return "";
  return fmt::format(
      "output_format={}. It needs output_format={}; filter and exclude_columns work in every format", format,
      needed);
}

}  // namespace

void refuse_if_it_hides(const Setting& setting) {
  const std::string& name = setting.option.name;
  if (trim(setting.value).empty()) return;
  if (setting.option.spec != nullptr) {
    if (name == "where")
      throw Error("{} would be ignored there. Give it as the flag --where.", shown_name(setting));
    if (sounds_like_hiding(name))
      throw Error("{} is no longer an option, and would hide nothing. {}", shown_name(setting),
                  setting.option.spec->help);
    return;
  }
  if (name == "export" && sounds_like_hiding(setting.value.substr(0, setting.value.find('='))))
    throw Error("{} is a line for a shell, and would hide nothing. Write NAME=VALUE.", shown_name(setting));
  if (!sounds_like_hiding(name) && !is_misspelt_hiding_option(name)) return;
  const std::string letters = letters_of(name);
  const bool is_property = letters.starts_with("column") || letters.ends_with("list");
  throw Error("{} is unknown, and seems meant to hide something, which it would not. {}", shown_name(setting),
              is_property ? "A property of Debezium's needs the prefix debezium. and output_format=debezium."
                          : fmt::format("Correct or remove it; the nearest known name is {}.",
                                        nearest_option_name(name)));
}

void refuse_to_replace_if_it_hides(const Setting& setting, const Setting& replacement) {
  if (!hides(setting) || setting.option.name == "secret_key") return;
  throw Error(
      "{} is given again ({}), and would hide nothing. Keep one of them, with all that is to be hidden.",
      shown_name(setting), replacement.origin);
}

void refuse_beside_sink_settings(std::string_view key, std::string_view path) {
  if (!sounds_like_hiding(key) && !is_misspelt_hiding_option(key)) return;
  throw Error(
      "{} has a map named configs, and only that is read, so {} would hide nothing. Move it into that map.",
      path, without_salt(key));
}

void refuse_unused_hiding(const Options& options,
                          const std::map<std::string, Setting, std::less<>>& settings) {
  const Command command = options.command();
  if (command == Command::kStatus || command == Command::kSeek) return;  // They put out no rows.
  for (const auto& [name, setting] : settings) {
    if (!hides(setting)) continue;
    const bool is_flag = setting.origin == kOnCommandLine;
    if (command == Command::kBootstrap) {
      // It may be given the daemon's own options.
      if (!is_flag || name == "filter" || options.given("producer")) continue;
      throw Error(
          "{} hides nothing with rowcast bootstrap, since the daemon sends the rows. Give it to the daemon.",
          shown_name(setting));
    }
    // Where a daemon's config is shared with a reader of its messages, that daemon has done the hiding.
    const bool reads_messages = command == Command::kRead || command == Command::kApply;
    if (reads_messages && !is_flag && options.given("user")) continue;
    if (name == "secret_key" && !options.given("encrypt"))
      throw Error("{} encrypts nothing by itself. Add encrypt=data or encrypt=all, or say encrypt=none.",
                  shown_name(setting));
    if (const std::string obstacle = obstacle_to(name, options); !obstacle.empty())
      throw Error("{} does not work with {}.", shown_name(setting), obstacle);
  }
}

}  // namespace rowcast
