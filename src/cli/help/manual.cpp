#include <fmt/format.h>

#include <set>

#include "help.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/load_options.h"
#include "rowcast/destinations/registry.h"

// The man page and the shells' completions.
namespace rowcast {
namespace {

constexpr std::string_view kManStart = R"(.TH ROWCAST 1 "" "rowcast )" ROWCAST_VERSION R"("
.SH NAME
rowcast \- deliver the row changes in a MySQL or MariaDB binlog
.SH DESCRIPTION
rowcast reads a server's binlog and delivers each committed row change to {}.
An option may be a flag, a key in the config file, a variable such as ROWCAST_PASSWORD, or a file of its
name in $CREDENTIALS_DIRECTORY.
)";

constexpr std::string_view kManEnd = R"(.SH SIGNALS
SIGTERM and SIGINT save the position and exit. SIGHUP reopens output_file, and reads filter and log_level again.
.SH EXIT STATUS
.IP 0
Done, or stopped by a signal.
.IP 1
A fault of usage, or a failure.
.IP 2
The binlog is refused or gone, so a restart does not help.
.IP 3
verify or cutover found differences.
.SH SEE ALSO
The manual in /usr/share/doc/rowcast.
)";

// Bash splits --name=value into three words.
constexpr std::string_view kBashScript = R"(# shellcheck shell=bash
_rowcast() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} option='' words=''
  if [[ $word == = ]]; then
    option=${{COMP_WORDS[COMP_CWORD-1]}} word=''
  elif [[ ${{COMP_WORDS[COMP_CWORD-1]}} == = ]]; then
    option=${{COMP_WORDS[COMP_CWORD-2]}}
  fi
  case $option in
{}    '') if [[ $word == -* ]]; then words='{}'; elif ((COMP_CWORD == 1)); then words='{}'; fi ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ ${{COMPREPLY[0]:-}} == *[=.] ]]; then compopt -o nospace 2>/dev/null; fi
}}
complete -o default -F _rowcast rowcast
)";

std::vector<const OptionSpec*> supported_options() {
  std::vector<const OptionSpec*> options;
  for (const OptionGroup& group : option_table().groups()) {
    if (group.support != Support::kSupported) continue;
    for (const OptionSpec& spec : group.options) options.push_back(&spec);
  }
  return options;
}

std::string destination_names() {
  std::vector<std::string_view> names;
  for (const RegisteredDestination& destination : registered_destinations()) {
    if (!destination.kind.manual_name.empty()) names.push_back(destination.kind.manual_name);
  }
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::string command_names() {
  std::set<std::string_view> names;
  for (const CommandSpec& spec : command_specs()) names.insert(spec.name);
  return fmt::format("{}", fmt::join(names, " "));
}

std::string choices_of(const OptionSpec& spec) {
  if (spec.type != OptionType::kChoice) return "";
  return fmt::format("{}", fmt::join(split_list(spec.values, '|'), " "));
}

bool takes_value(const OptionSpec& spec) {
  return spec.type != OptionType::kFlag && spec.name != "help" && !spec.is_family();
}
bool takes_path(const OptionSpec& spec) { return spec.values == "FILE" || spec.values == "FOLDER"; }

std::string with_backslashes(std::string_view text, std::string_view marks) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || marks.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string as_roff(std::string_view text) { return "\\&" + with_backslashes(text, "-"); }

}  // namespace

std::string man_page() {
  std::string page = fmt::format(kManStart, destination_names()) + ".SH COMMANDS\n";
  for (const CommandSpec& spec : command_specs())
    page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", as_roff(spec.usage), as_roff(spec.help));
  page += ".SH OPTIONS\n";
  for (const OptionGroup& group : option_table().groups()) {
    if (group.support != Support::kSupported) continue;
    page += fmt::format(".SS {}\n", group.title);
    for (const OptionSpec& spec : group.options) {
      page += fmt::format(".TP\n\\fB\\-\\-{}\\fR{}{}{}\n{}\n", spec.name, spec.is_family() ? "KEY" : "",
                          spec.values.empty() ? "" : "=", spec.values, as_roff(spec.help));
      if (!spec.default_value.empty())
        page += fmt::format("The default is {}.\n", as_roff(spec.default_value));
    }
  }
  return page.append(kManEnd);
}

std::string bash_completions() {
  std::string choices;
  std::vector<std::string> flags;
  for (const OptionSpec* spec : supported_options()) {
    flags.push_back(fmt::format("--{}{}", spec->name, takes_value(*spec) ? "=" : ""));
    if (spec->type == OptionType::kChoice)
      choices += fmt::format("    --{}) words='{}' ;;\n", spec->name, choices_of(*spec));
  }
  return fmt::format(kBashScript, choices, fmt::join(flags, " "), command_names());
}

std::string zsh_completions() {
  std::string script = "#compdef rowcast\n_arguments \\\n";
  for (const OptionSpec* spec : supported_options()) {
    if (spec->is_family()) continue;
    const std::string action = spec->type == OptionType::kChoice ? '(' + choices_of(*spec) + ')'
                               : takes_path(*spec)               ? "_files"
                                                                 : " ";
    script +=
        fmt::format("  \"--{}{}[{}]{}\" \\\n", spec->name, takes_value(*spec) ? "=" : "",
                    with_backslashes(spec->help, "[]$\"`"), takes_value(*spec) ? ":value:" + action : "");
  }
  return script + fmt::format("  '1:command:({})' '*:binlog file:_files'\n", command_names());
}

std::string fish_completions() {
  std::string script =
      fmt::format("complete -c rowcast -n __fish_use_subcommand -f -a '{}'\n", command_names());
  for (const OptionSpec* spec : supported_options()) {
    if (spec->is_family()) continue;
    const std::string value = !takes_value(*spec) ? ""
                              : takes_path(*spec) ? " -r"
                                                  : " -x -a '" + choices_of(*spec) + '\'';
    script += fmt::format("complete -c rowcast -l {}{} -d '{}'\n", spec->name, value,
                          with_backslashes(spec->help, "'"));
  }
  return script;
}

}  // namespace rowcast
