#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "hiding_options.h"
#include "option_help.h"
#include "option_sources.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

enum class Origin { kFlags, kOwnVariables, kOther };

std::string subject(const Setting& setting) {
  return fmt::format("{} ({})", setting.option.name, setting.origin);
}

bool is_secret(std::string_view name) {
  return name.find("password") != std::string_view::npos || name.find("secret") != std::string_view::npos ||
         name == "mask_key";
}

void set_log_level(std::string_view name) {
  const auto levels = split_list(find_option("log_level").spec->values, '|');
  log::set_level(static_cast<log::Level>(std::ranges::find(levels, name) - levels.begin()));
}

// Gathers the sources from the strongest to the weakest, and keeps the first value of each option.
class Layers {
 public:
  explicit Layers(Command command) : command_(command) {}

  void add(Settings settings, Origin source) {
    std::map<std::string, Setting, std::less<>> layer;
    for (Setting& setting : settings) {
      if (!admit(setting, source)) continue;
      if (!is_secret(setting.option.name)) setting.value = std::string(trim(setting.value));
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

  [[nodiscard]] const std::map<std::string, Setting, std::less<>>& settings() const { return winners_; }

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
      refuse_if_it_hides(setting);
      warn_of_unknown(setting);
    } else if (setting.option.standing == Standing::kRemoved) {
      if (source == Origin::kFlags)
        throw Error("{} is no longer an option. {}", subject(setting), spec->help);
      refuse_if_it_hides(setting);
      warn("{} is no longer an option and is ignored. {}", subject(setting), spec->help);
    } else if (source == Origin::kOther && !spec->read_from_files) {
      if (spec->applies_to(command_)) refuse_if_it_hides(setting);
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
         setting.value.empty() ? "without a value" : name, setting.origin, nearest_option_name(name));
  }

  void apply_log_options() const {
    if (const auto format = winners_.find("log_format");
        format != winners_.end() && checked(format->second) == "json")
      log::use_json();
    if (const auto level = winners_.find("log_level"); level != winners_.end())
      set_log_level(checked(level->second));
  }

  static std::string checked(const Setting& setting) {
    if (is_secret(setting.option.name) && trim(setting.value) != setting.value) {
      log::warn("{} starts or ends with a blank, which is kept as part of it.", subject(setting));
    }
    if (setting.value.size() > 1 && setting.value.starts_with('"') && setting.value.ends_with('"')) {
      log::warn("{} is in quotes, which are kept as part of it.", subject(setting));
    }
    return checked_value(*setting.option.spec, setting.value, subject(setting));
  }

  static bool takes_effect(const Setting& setting) {
    const OptionSpec& spec = *setting.option.spec;
    const Standing standing = setting.option.standing;
    if (standing == Standing::kNoEffect) log::warn("{} has no effect. {}", subject(setting), spec.help);
    if (standing == Standing::kNotBuilt && (spec.type != OptionType::kFlag || checked(setting) == "true")) {
      throw Error("{} is not supported by this version of rowcast. Remove it. {}", subject(setting),
                  spec.help);
    }
    return standing == Standing::kBuilt;
  }

  static constexpr int kMaxUnknown = 200;

  Command command_;
  int unknown_ = 0;
  std::map<std::string, Setting, std::less<>> winners_;
  std::vector<std::string> warnings_;
};

Layers gather(const CommandLine& line) {
  Layers layers(line.command);
  layers.add(line.settings, Origin::kFlags);
  layers.add(read_variables("ROWCAST_", find_option_by_words), Origin::kOwnVariables);
  layers.add(read_credentials(), Origin::kOther);

  // These may give the prefix of the variables that beat them, so they are read first and kept apart.
  Layers weaker(line.command);
  if (const std::string variable = layers.text("env_config"); !variable.empty()) {
    weaker.add(read_json_variable(variable), Origin::kOther);
  }
  std::string path = layers.text("config");
  if (path.empty() && access("config.properties", F_OK) == 0) path = "config.properties";
  if (!path.empty()) weaker.add(read_config_file(path), Origin::kOther);

  std::string prefix = layers.text("env_config_prefix");
  if (prefix.empty()) prefix = weaker.text("env_config_prefix");
  if (!prefix.empty() && !equals_ignoring_case(prefix, "ROWCAST_")) {
    layers.add(read_variables(prefix, find_option), Origin::kOther);
  }
  layers.add_weaker(std::move(weaker));
  return layers;
}

void check_needs_of_command(const Options& options) {
  if (options.command() == Command::kSeek && options.given("to") == options.flag("skip")) {
    throw Error("rowcast seek needs either --to=POSITION or --skip.");
  }
  if (!options.describe_daemon()) return;
  const std::string producer = options.text("producer");
  if (producer == "file" && !options.given("output_file")) {
    throw Error("producer=file needs a file to write to. Add --output_file=FILE.");
  }
  if (producer == "kafka" && !options.given("kafka.bootstrap.servers")) {
    throw Error("producer=kafka needs brokers. Add --kafka.bootstrap.servers=HOST:PORT.");
  }
  for (const char* kind : {"sql", "pulsar"}) {
    if (producer == kind && !options.given(producer + "_url"))
      throw Error("producer={0} needs an address. Add --{0}_url=URL.", kind);
  }
  if (producer == "sql" && options.flag("replay"))
    throw Error("replay saves no position, and producer=sql saves it with the rows. Leave out replay.");
  if (producer != "kafka" && options.flag("exactly_once")) {
    throw Error(
        "exactly_once needs producer=kafka. Remove it; producer=file writes each change once anyway.");
  }
  if (options.flag("replay") && options.flag("exactly_once")) {
    throw Error("replay saves no position, and exactly_once saves it in Kafka. Leave out one of them.");
  }
}

bool print_help_or_version(const CommandLine& line) {
  for (const Setting& setting : line.settings) {
    const std::string_view name = setting.option.name;
    if (name != "help" && name != "version") continue;
    const std::string text = name == "help" ? help_text(line.command, to_ascii_lower(setting.value))
                                            : "rowcast " ROWCAST_VERSION "\n";
    (void)std::fputs(text.c_str(), stdout);
    return true;
  }
  return false;
}

}  // namespace

std::optional<Options> load_options(int argc, char** argv, Loading loading) {
  const CommandLine line = read_command_line(argc, argv);
  if (print_help_or_version(line)) return std::nullopt;
  Layers layers = gather(line);
  Options options(line.command, line.arguments, layers.checked_values(loading));
  refuse_unused_hiding(options, layers.settings());
  check_needs_of_command(options);
  return options;
}

void apply_log_level(const Options& options) { set_log_level(options.text("log_level")); }

}  // namespace rowcast
