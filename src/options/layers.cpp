#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/options/hiding.h"
#include "sources.h"

namespace rowcast {
namespace {

enum class Origin { kFlags, kOwnVariables, kOther };

std::string subject(const Setting& setting) {
  return fmt::format("{} ({})", setting.option.name, setting.origin);
}

// The keys of a family are not declared, so their names must tell.
bool is_secret(const FoundOption& option) {
  return option.spec->is_secret ||
         (option.spec->is_family() && (option.name.find("password") != std::string::npos ||
                                       option.name.find("secret") != std::string::npos));
}

// Gathers the sources from the strongest to the weakest, and keeps the first value of each option.
class Layers {
 public:
  Layers(const OptionTable& table, Command command) : table_(table), command_(command) {}

  void add(Settings settings, Origin source) {
    SettingsByName layer;
    for (Setting& setting : settings) {
      if (!admit(setting, source)) continue;
      if (!is_secret(setting.option)) setting.value = std::string(trim(setting.value));
      Setting& kept = layer[setting.option.name];
      if (kept.option.spec != nullptr && kept.value != setting.value) {
        refuse_to_replace_if_it_hides(kept, setting);
        warn("{} replaces another value ({}).", subject(setting), kept.origin);
      }
      kept = std::move(setting);
    }
    winners_.merge(layer);
  }

  [[nodiscard]] std::string text(std::string_view name) const {
    const auto found = winners_.find(name);
    return found == winners_.end() ? "" : found->second.value;
  }

  [[nodiscard]] const SettingsByName& settings() const { return winners_; }

  void add_weaker(Layers weaker) {
    winners_.merge(weaker.winners_);
    warnings_.insert(warnings_.end(), weaker.warnings_.begin(), weaker.warnings_.end());
  }

  // Logs the warnings first, since a misspelt key may explain an error.
  Options::Values checked_values(Loading loading) {
    if (loading == Loading::kAtStart) apply_log_options();
    for (const std::string& warning : warnings_) log::write(log::Level::kWarn, warning);
    Options::Values values;
    for (const auto& [name, setting] : winners_) {
      if (setting.value.empty() && setting.option.spec->type == OptionType::kText) continue;
      if (takes_effect(setting)) values[name] = checked(setting);
    }
    return values;
  }

 private:
  template <typename... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    warnings_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  bool admit(const Setting& setting, Origin source) {
    const OptionSpec* spec = setting.option.spec;
    if (spec == nullptr) {
      refuse_if_it_hides(table_, setting);
      warn_of_unknown(setting);
    } else if (setting.option.support == Support::kRemoved) {
      if (source == Origin::kFlags)
        throw Error("{} is no longer an option. {}", subject(setting), spec->help);
      refuse_if_it_hides(table_, setting);
      warn("{} is no longer an option and is ignored. {}", subject(setting), spec->help);
    } else if (source == Origin::kOther && !spec->read_from_files) {
      if (spec->applies_to(command_)) refuse_if_it_hides(table_, setting);
      warn("{} is ignored there. Give it as the flag --{}.", subject(setting), spec->name);
    } else if (spec->applies_to(command_)) {
      return true;
    } else if (source == Origin::kFlags && command_ == Command::kRun) {
      throw Error("--{0} belongs to another command. Write rowcast {1} --{0}.", spec->name,
                  command_name(static_cast<Command>(std::countr_zero(spec->commands))));
    } else if (source == Origin::kFlags) {
      warn("--{} has no effect on rowcast {}.", setting.option.name, command_name(command_));
    }
    return false;
  }

  void warn_of_unknown(const Setting& setting) {
    const std::string_view name = setting.option.name;
    if (name.starts_with("custom_producer_")) return;  // Maxwell's other spelling of that family.
    if (++unknown_ > kMaxUnknown) {
      throw Error("More than {} options are unknown, up to {}. Check that these are rowcast's options.",
                  kMaxUnknown, setting.origin);
    }
    // A word with no value is not shown, since it may be the rest of a password.
    warn("Unknown option {} ({}) is ignored. The nearest known name is {}.",
         setting.value.empty() ? "without a value" : name, setting.origin, table_.nearest_name(name));
  }

  void apply_log_options() const {
    if (const auto format = winners_.find("log_format");
        format != winners_.end() && checked(format->second) == "json")
      log::use_json();
    if (const auto level = winners_.find("log_level"); level != winners_.end())
      log::set_level(
          static_cast<log::Level>(choice_index(*level->second.option.spec, checked(level->second))));
  }

  static std::string checked(const Setting& setting) {
    if (is_secret(setting.option) && trim(setting.value) != setting.value) {
      log::warn("{} starts or ends with a blank, which is kept as part of it.", subject(setting));
    }
    if (setting.value.size() > 1 && setting.value.starts_with('"') && setting.value.ends_with('"')) {
      log::warn("{} is in quotes, which are kept as part of it.", subject(setting));
    }
    return checked_value(*setting.option.spec, setting.value, subject(setting));
  }

  static bool takes_effect(const Setting& setting) {
    const OptionSpec& spec = *setting.option.spec;
    const Support support = setting.option.support;
    if (support == Support::kNoEffect) log::warn("{} has no effect. {}", subject(setting), spec.help);
    if (support == Support::kUnsupported && (spec.type != OptionType::kFlag || checked(setting) == "true")) {
      throw Error("{} is not supported by this version of rowcast. Remove it. {}", subject(setting),
                  spec.help);
    }
    return support == Support::kSupported;
  }

  static constexpr int kMaxUnknown = 200;

  const OptionTable& table_;
  Command command_;
  int unknown_ = 0;
  SettingsByName winners_;
  std::vector<std::string> warnings_;
};

Layers gather(const OptionTable& table, const CommandLine& line) {
  Layers layers(table, line.command);
  layers.add(line.settings, Origin::kFlags);
  layers.add(read_variables(table, "ROWCAST_", &OptionTable::find_by_words), Origin::kOwnVariables);
  layers.add(read_credentials(table), Origin::kOther);

  // These may give the prefix of the variables that beat them, so they are read first and kept apart.
  Layers weaker(table, line.command);
  if (const std::string variable = layers.text("env_config"); !variable.empty()) {
    weaker.add(read_json_variable(table, variable), Origin::kOther);
  }
  std::string path = layers.text("config");
  if (path.empty() && access("config.properties", F_OK) == 0) path = "config.properties";
  if (!path.empty()) weaker.add(read_config_file(table, path), Origin::kOther);

  std::string prefix = layers.text("env_config_prefix");
  if (prefix.empty()) prefix = weaker.text("env_config_prefix");
  if (!prefix.empty() && !equals_ignoring_case(prefix, "ROWCAST_")) {
    layers.add(read_variables(table, prefix, &OptionTable::find), Origin::kOther);
  }
  layers.add_weaker(std::move(weaker));
  return layers;
}

}  // namespace

LoadedOptions gather_options(const OptionTable& table, const CommandLine& line, Loading loading) {
  Layers layers = gather(table, line);
  return {Options(table, line.command, line.arguments, layers.checked_values(loading)), layers.settings()};
}

void apply_log_level(const Options& options) { log::set_level(options.choice<log::Level>("log_level")); }

}  // namespace rowcast
