#include "rowcast/options/hiding.h"

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::string_view kHidingOptions[] = {"filter",     "exclude_columns", "encrypt",
                                               "secret_key", "javascript",      "mask"};

// Returns the name in lower case, without separators, and without a hash's salt.
std::string letters_of(std::string_view name) {
  std::string letters = to_ascii_lower(name);
  std::erase_if(letters, [](char c) { return c == '.' || c == '_' || c == '-'; });
  return letters.substr(0, letters.find("withsalt"));
}

// Debezium's hashes have their salt in the name, and it is a secret.
std::string_view without_salt(std::string_view name) {
  return name.substr(0, to_ascii_lower(name).find("salt"));
}

// Judges by the words that Maxwell, Debezium and Kafka Connect use for hiding.
bool sounds_like_hiding(std::string_view name) {
  const std::string letters = letters_of(name);
  return letters == "include" ||
         mentions_any(letters, {"mask", "exclu", "blacklist", "whitelist", "denylist", "allowlist", "encrypt",
                                "filter", "redact", "transforms", "truncateto", "includelist", "includecol",
                                "includetab", "included", "selectstatementoverrides"});
}

bool is_misspelt_hiding_option(std::string_view name) {
  constexpr std::size_t kMostEdits = 2;
  const std::string letters = letters_of(name.substr(name.rfind('.') + 1));
  return std::ranges::any_of(kHidingOptions, [&](std::string_view option) {
    const std::string meant = letters_of(option);
    // Too many words are that near to a short one.
    if (meant.size() <= 2 * kMostEdits) return std::ranges::is_permutation(letters, meant);
    return letters.size() + 1 >= meant.size() && letters.size() <= meant.size() + kMostEdits &&
           edit_distance(letters, meant) <= kMostEdits;
  });
}

}  // namespace

std::string shown_setting(const Setting& setting) {
  return fmt::format("{} ({})", without_salt(setting.option.name), setting.origin);
}

bool is_debezium_property(std::string_view name) { return name.starts_with("debezium."); }

bool hides(const Setting& setting) {
  const std::string& name = setting.option.name;
  if (setting.value.empty() || (name == "encrypt" && equals_ignoring_case(setting.value, "none")))
    return false;
  return is_debezium_property(name) ? sounds_like_hiding(name) : std::ranges::count(kHidingOptions, name) > 0;
}

void refuse_if_it_hides(const OptionTable& table, const Setting& setting) {
  const std::string& name = setting.option.name;
  if (trim(setting.value).empty()) return;
  if (setting.option.spec != nullptr) {
    if (name == "where")
      throw Error("{} would be ignored there. Give it as the flag --where.", shown_setting(setting));
    if (setting.option.support == Support::kMissingProducer && sounds_like_hiding(name))
      throw Error(
          "{} is for a producer that rowcast lacks, and would hide nothing. Use filter or exclude_columns.",
          shown_setting(setting));
    if (sounds_like_hiding(name))
      throw Error("{} is no longer an option, and would hide nothing. {}", shown_setting(setting),
                  setting.option.spec->help);
    return;
  }
  if (name == "export" && sounds_like_hiding(setting.value.substr(0, setting.value.find('='))))
    throw Error("{} is a line for a shell, and would hide nothing. Write NAME=VALUE.",
                shown_setting(setting));
  if (!sounds_like_hiding(name) && !is_misspelt_hiding_option(name)) return;
  const std::string letters = letters_of(name);
  const bool is_property = letters.starts_with("column") || letters.ends_with("list");
  throw Error(
      "{} is unknown, and seems meant to hide something, which it would not. {}", shown_setting(setting),
      is_property
          ? "A property of Debezium's needs the prefix debezium. and output_format=debezium."
          : fmt::format("Correct or remove it; the nearest known name is {}.", table.nearest_name(name)));
}

void refuse_to_replace_if_it_hides(const Setting& setting, const Setting& replacement) {
  if (!hides(setting) || setting.option.name == "secret_key") return;
  throw Error(
      "{} is given again ({}), and would hide nothing. Keep one of them, with all that is to be hidden.",
      shown_setting(setting), replacement.origin);
}

void refuse_beside_sink_settings(std::string_view key, std::string_view path) {
  if (!sounds_like_hiding(key) && !is_misspelt_hiding_option(key)) return;
  throw Error(
      "{} has a map named configs, and only that is read, so {} would hide nothing. Move it into that map.",
      path, without_salt(key));
}

}  // namespace rowcast
