#include "rowcast/cli/load_options.h"

#include <cstdio>

#include "help/help.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/registry.h"
#include "unused_options.h"

namespace rowcast {
namespace {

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
  const CommandLine line = read_command_line(option_table(), argc, argv);
  if (print_help_or_version(line)) return std::nullopt;
  const LoadedOptions loaded = gather_options(option_table(), line, loading);
  const Options& options = loaded.options;
  review_options_of_missing_producers(loaded);
  refuse_unused_hiding(loaded, options.are_for_daemon()
                                   ? configure_destination(options)->requirements().payload
                                   : Payload::kMessages);
  if (options.command() == Command::kSeek && options.given("to") == options.flag("skip"))
    throw Error("rowcast seek needs either --to=POSITION or --skip.");
  return options;
}

}  // namespace rowcast
