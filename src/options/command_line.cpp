#include <algorithm>
#include <set>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "sources.h"

namespace rowcast {
namespace {

using Words = std::vector<std::string>;

bool is_flag(std::string_view word) { return word.size() > 1 && word.front() == '-'; }

// Maxwell's spellings, which no library of options has together: one dash, any unambiguous prefix, and keys
// in a family.
FoundOption resolve(const OptionTable& table, std::string_view flag) {
  if (flag == "-h") return table.find("help");
  const bool two_dashes = flag.starts_with("--");
  const std::string_view name = flag.substr(two_dashes ? 2 : 1);
  FoundOption found = table.find_by_prefix(name);
  if (found.spec != nullptr) return found;
  if (!two_dashes && name.starts_with('p')) {  // It may be a password, as in mysql -pSECRET.
    throw Error("Unknown option -p... Options have long names, such as --password=TEXT; see rowcast --help.");
  }
  throw Error("Unknown option {}. Did you mean --{}? See rowcast --help.",
              flag.substr(0, flag.find_first_of(" :")), table.nearest_name(name));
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

// Takes the option at words[at], and moves `at` past a word that is its value.
Setting take_setting(const OptionTable& table, const Words& words, std::size_t& at) {
  const std::string& word = words[at];
  const std::size_t equals = word.find('=');
  const FoundOption option = resolve(table, std::string_view(word).substr(0, equals));
  // The key is not shown, since what follows a blank or a colon may be a password.
  if (option.name.find_first_of(": \n{") != std::string::npos) {
    throw Error("A key after --{} may hold only letters, digits, dots, dashes and underscores.",
                option.spec->name);
  }
  return {option, equals == std::string::npos ? separate_value(option, words, at) : word.substr(equals + 1),
          "on the command line"};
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

CommandLine read_command_line(const OptionTable& table, int argc, char** argv) {
  const Words words(argv + std::min(argc, 1), argv + argc);

  CommandLine line;
  std::set<std::string> given;
  bool takes_options = true;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (takes_options && words[at] == "--") {
      takes_options = false;
    } else if (takes_options && is_flag(words[at])) {
      const std::string& name = line.settings.emplace_back(take_setting(table, words, at)).option.name;
      if (!given.insert(name).second) throw Error("--{} is given twice. Keep one of them.", name);
    } else {
      line.arguments.push_back(words[at]);
    }
  }
  line.settings = vetted(std::move(line.settings));
  take_command(line, words);
  return line;
}

}  // namespace rowcast
