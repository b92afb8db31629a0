#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "option_sources.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast {
namespace {

using Words = std::vector<std::string>;

bool is_flag(std::string_view word) { return word.size() > 1 && word.front() == '-'; }

// Maxwell's spellings, which CLI11 lacks: one dash, any unambiguous prefix, and keys in a family.
FoundOption resolve(std::string_view flag) {
  if (flag == "-h") return find_option("help");
  const bool two_dashes = flag.starts_with("--");
  const std::string_view name = flag.substr(two_dashes ? 2 : 1);
  FoundOption found = find_option_by_prefix(name);
  if (found.spec != nullptr) return found;
  if (!two_dashes && name.starts_with('p')) {  // As in mysql -pSECRET.
    throw Error("Unknown option -p... Options have long names, such as --password=TEXT; see rowcast --help.");
  }
  throw Error("Unknown option {}. Did you mean --{}? See rowcast --help.",
              flag.substr(0, flag.find_first_of(" :")), nearest_option_name(name));
}

// Words such as "yes" count too, so that they are refused as a value rather than taken for a file.
bool is_meant_as_boolean(std::string_view word) {
  constexpr std::string_view kWords[] = {"true", "false", "yes", "no", "on", "off", "1", "0"};
  return std::ranges::count(kWords, to_ascii_lower(word)) > 0;
}

// The value of the option at words[at], which had no "=". Moves `at` past a word that it takes.
std::string separate_value(const FoundOption& option, const Words& words, std::size_t& at) {
  const std::string* next = at + 1 < words.size() ? &words[at + 1] : nullptr;
  if (option.spec->type == OptionType::kFlag) {
    return next != nullptr && is_meant_as_boolean(*next) ? words[++at] : "true";
  }
  if (option.name == "help") return next != nullptr && !is_flag(*next) ? words[++at] : "";
  if (next == nullptr || next->starts_with("--")) {
    throw Error("--{0} needs a value. Write --{0}={1}.", option.name, option.spec->values);
  }
  return words[++at];
}

// Rewrites each option as "--full_name", "value", and declares it to `app`.
Words declare_options(CLI::App& app, const Words& words, Settings& settings) {
  Words spelled_out;
  std::size_t at = 0;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const std::string& word = words[at];
    if (!is_flag(word)) {
      spelled_out.push_back(word);
      continue;
    }
    const std::size_t equals = word.find('=');
    const FoundOption option = resolve(std::string_view(word).substr(0, equals));
    const std::string flag = "--" + option.name;
    spelled_out.push_back(flag);
    spelled_out.push_back(equals == std::string::npos ? separate_value(option, words, at)
                                                      : word.substr(equals + 1));
    if (app.get_option_no_throw(flag) != nullptr) throw Error("{} is given twice. Keep one of them.", flag);
    if (!CLI::detail::valid_name_string(option.name)) {
      throw Error("A key after --{} may hold only letters, digits, dots, dashes and underscores.",
                  option.spec->name);
    }
    app.add_option(flag)->each([&settings, option](const std::string& value) {
      settings.push_back({option, value, "on the command line"});
    });
  }
  spelled_out.insert(spelled_out.end(), words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
  return spelled_out;
}

void take_command(CommandLine& line, const Words& words) {
  if (line.arguments.empty()) return;
  const auto commands = command_specs();
  const auto named = std::ranges::find(commands, line.arguments.front(), &CommandSpec::name);
  if (named != commands.end()) {
    line.command = named->command;
    line.arguments.erase(line.arguments.begin());
  } else if (!is_flag(words.front())) {
    throw Error("Unknown command \"{}\". rowcast --help lists them, and options start with --.",
                words.front().substr(0, words.front().find_first_of("=:")));
  }
  // The word is not shown, since it may be the rest of a password.
  if (line.command != Command::kDump && !line.arguments.empty()) {
    throw Error(
        "Unexpected argument: a word on the command line belongs to no option. Write --name=value, with "
        "quotes around a value that holds blanks, and true or false for a boolean.");
  }
}

}  // namespace

CommandLine read_command_line(int argc, char** argv) {
  const Words words(argv + std::min(argc, 1), argv + argc);

  CommandLine line;
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  Words spelled_out = declare_options(app, words, line.settings);
  std::ranges::reverse(spelled_out);
  app.parse(spelled_out);
  line.settings = vetted(std::move(line.settings));
  line.arguments = app.remaining();
  if (const auto marker = std::ranges::find(line.arguments, "--"); marker != line.arguments.end()) {
    line.arguments.erase(marker);
  }
  take_command(line, words);
  return line;
}

}  // namespace rowcast
