#include "help.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/load_options.h"

namespace rowcast {
namespace {

constexpr std::size_t kWidth = 100;
constexpr std::size_t kHelpColumn = 36;

constexpr std::string_view kPageStart = R"(# Options

<!-- Generated from src/cli/option_table.cpp by `build/rowcast --help markdown > docs/options.md`. -->

Maxwell's options keep their names and syntax. `config/` has commented examples. The first source here that gives an
option wins:

| Source | Form |
|---|---|
| Flags | `--name=value` or `--name value`. One dash works, and so does any unambiguous prefix. A bare boolean is true. |
| `ROWCAST_*` variables | `ROWCAST_PASSWORD=...`. Underscores stand for dots: `ROWCAST_KAFKA_LINGER_MS` is `kafka.linger.ms`. |
| Files in `$CREDENTIALS_DIRECTORY` | A file named `password` or `rowcast_password` holds that value, without its last line ends. |
| Variables under `env_config_prefix` | The rest of the name is the key, in which a dot must be a dot. |
| The `env_config` variable | `{{"host":"db","port":3306}}` |
| The `config` file | Java properties in UTF-8, or YAML; at most {} KiB. In YAML, nested keys are joined (`output: {{ddl: true}}`), and a list stands for values with commas. |

- Names and choices may be in any letter case. A boolean is `true` or `false`; `yes` and `1` are errors.
- Blanks around a value are dropped, except in passwords and secrets. Empty text means the default.
- A size is in bytes, or ends in `K`, `M` or `G` (powers of 1,024).
- An unknown or repeated flag is an error. An unknown key elsewhere is a warning with the nearest known name;
  more than 200 of them are an error.
- An option that hides something is never ignored. It is an error if it is misspelt, removed, given twice in a file, or of
  no effect on that command, format or destination.
- Options marked † are read only from flags and `ROWCAST_*` variables.
)";

std::string shown_name(const OptionSpec& spec) {
  return std::string(spec.name) + (spec.is_family() ? "KEY" : "");
}

std::string names_of(const OptionGroup& group, std::string_view before, std::string_view after) {
  std::string names;
  for (const OptionSpec& spec : group.options) {
    names += fmt::format("{}{}{}{}", names.empty() ? "" : ", ", before, shown_name(spec), after);
  }
  return names;
}

// Returns `start`, then the words of `text` in lines that are indented by `indent`.
std::string wrapped(std::string start, std::string_view text, std::size_t indent) {
  std::string done;
  std::string line = std::move(start);
  const auto break_line = [&] { done += std::exchange(line, "") + '\n'; };
  if (line.size() >= indent) break_line();
  for (const std::string_view word : split_list(text, ' ')) {
    if (line.size() > indent && line.size() + 1 + word.size() > kWidth) break_line();
    line.resize(std::max(indent, line.size() + 1), ' ');
    line += word;
  }
  return line.empty() ? done : done + line + '\n';
}

std::string option_help(const OptionSpec& spec) {
  std::string flag = "  --" + shown_name(spec);
  if (spec.name == "help") {
    flag += " [GROUP]";
  } else if (!spec.values.empty()) {
    flag += fmt::format("={}", spec.values);
  }
  std::string help(spec.help);
  if (!spec.default_value.empty() && spec.default_value != "false") {
    help += fmt::format(" [{}]", spec.default_value);
  }
  return wrapped(flag, help, kHelpColumn);
}

// The result is empty if no option of the group is for any of `commands`.
std::string group_help(const OptionGroup& group, unsigned commands) {
  std::string options;
  if (group.support == Support::kMissingProducer) {
    options = wrapped("", names_of(group, "--", ""), 2);
  } else {
    for (const OptionSpec& spec : group.options) {
      if ((spec.commands & commands) != 0) options += option_help(spec);
    }
  }
  return options.empty() ? "" : fmt::format("\n{} ({}):\n{}", group.title, group.name, options);
}

std::string topics() {
  std::string names;
  for (const OptionGroup& group : option_table().groups()) names += fmt::format("{}, ", group.name);
  return names + "all";
}

enum class Extent { kEveryday, kAll };

std::string overview(Command command, Extent extent) {
  const bool everything = extent == Extent::kAll;
  std::string text = "rowcast publishes the row changes in a MySQL or MariaDB binlog as JSON.\n\nUsage:\n";
  for (const CommandSpec& spec : command_specs()) {
    if (command == Command::kRun || spec.command == command) {
      text += fmt::format("  {}\n      {}\n", spec.usage, spec.help);
    }
  }
  for (const OptionGroup& group : option_table().groups()) {
    if (everything || group.support == Support::kSupported) {
      text += group_help(group, everything ? ~0U : command_bit(command));
    }
  }
  return text +
         "\nDefaults are in brackets. An option may also be a key in the config file, or a variable such "
         "as\n" +
         "ROWCAST_PASSWORD. For more, run rowcast COMMAND --help, or rowcast --help with one of:\n" +
         wrapped("", topics(), 2);
}

std::string as_code(std::string_view values) {
  std::string text;
  for (const std::string_view value : split_list(values, '|')) {
    text += fmt::format("{}`{}`", text.empty() ? "" : ", ", value);
  }
  return text;
}

std::string escaped_for_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '*' || c == '|' || c == '$') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string page_row(const OptionSpec& spec, Support support) {
  const std::string name = fmt::format("`{}`{}", shown_name(spec), spec.read_from_files ? "" : " †");
  std::string help = escaped_for_markdown(spec.help);
  if (support != Support::kSupported) return fmt::format("| {} | {} |\n", name, help);
  if (!spec.unsupported_choices.empty())
    help += fmt::format(" Not supported: {}.", as_code(spec.unsupported_choices));
  return fmt::format("| {} | {} | {} | {} |\n", name,
                     spec.type == OptionType::kFlag ? "boolean" : as_code(spec.values),
                     as_code(spec.default_value), help);
}

std::string page() {
  std::string text = fmt::format(kPageStart, kMaxConfigFileBytes >> 10);
  for (const OptionGroup& group : option_table().groups()) {
    text += fmt::format("\n## {}\n\n", group.title);
    if (group.support == Support::kMissingProducer) {
      text += names_of(group, "`", "`") + ".\n";
      continue;
    }
    text += group.support == Support::kSupported
                ? "| Option | Value | Default | Meaning |\n|---|---|---|---|\n"
                : "| Option | Note |\n|---|---|\n";
    for (const OptionSpec& spec : group.options) text += page_row(spec, group.support);
  }
  return text;
}

}  // namespace

std::string help_text(Command command, std::string_view topic) {
  if (topic.empty() || topic == "all")
    return overview(command, topic.empty() ? Extent::kEveryday : Extent::kAll);
  if (topic == "markdown") return page();
  if (topic == "man") return man_page();
  if (topic == "bash") return bash_completions();
  if (topic == "zsh") return zsh_completions();
  if (topic == "fish") return fish_completions();
  for (const CommandSpec& spec : command_specs()) {
    if (spec.name == topic) return overview(spec.command, Extent::kEveryday);
  }
  for (const OptionGroup& group : option_table().groups()) {
    if (group.name == topic) return group_help(group, ~0U).substr(1);
  }
  throw Error("--help has no group \"{}\". Choose from: {}.", topic, topics());
}

}  // namespace rowcast
