#include "unused_options.h"

#include <fmt/format.h>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/options/hiding.h"

namespace rowcast {
namespace {

constexpr std::string_view kOnCommandLine = "on the command line";

// Names what keeps a hiding option from working, with the remedy. The result is empty if nothing does.
std::string obstacle_to(std::string_view name, const Options& options, Payload payload) {
  if (name == "filter" || name == "exclude_columns" || name == "mask" || name == "secret_key") return "";
  if (options.command() == Command::kRead)
    return "rowcast read. Leave it out; filter and exclude_columns work there";
  const bool reads_copy_or_messages = options.command() == Command::kApply ||
                                      options.command() == Command::kVerify ||
                                      options.command() == Command::kCutover;
  if (name == "javascript") {
    return reads_copy_or_messages
               ? "apply, verify or cutover. Only the daemon and dump run scripts, and a SQL copy "
                 "that a script has changed cannot be compared with its source"
               : "";
  }
  if (reads_copy_or_messages || payload == Payload::kRows)
    return "a SQL copy. Leave it out; filter and exclude_columns work there";
  const std::string format = options.text("output_format");
  const std::string_view needed = is_debezium_property(name) ? "debezium" : "maxwell";
  if (format == needed) return "";
  return fmt::format(
      "output_format={}. It needs output_format={}; filter and exclude_columns work in every format", format,
      needed);
}

}  // namespace

void refuse_unused_hiding(const LoadedOptions& loaded, Payload payload) {
  const Options& options = loaded.options;
  const Command command = options.command();
  if (command == Command::kStatus || command == Command::kSeek) return;  // They put out no rows.
  for (const auto& [name, setting] : loaded.settings) {
    const bool is_flag = setting.origin == kOnCommandLine;
    const bool is_transform =
        (name == "mask" || name == "rename" || name == "merge") && !setting.value.empty();
    if (is_transform && command == Command::kApply && !is_flag && options.given("user")) {
      throw Error(
          "{} is in a daemon's config, so the messages have been through it already. Give apply a config of "
          "its "
          "own, or add --{}= to turn it off.",
          shown_setting(setting), name);
    }
    if (is_transform && name != "mask" && command == Command::kRead && is_flag)
      throw Error("{} does not work with rowcast read, which shows messages as they are.",
                  shown_setting(setting));
    if (!hides(setting)) continue;
    if (command == Command::kBootstrap) {
      // It may be given the daemon's own options.
      if (!is_flag || name == "filter" || options.given("producer")) continue;
      throw Error(
          "{} hides nothing with rowcast bootstrap, since the daemon sends the rows. Give it to the daemon.",
          shown_setting(setting));
    }
    // Where a daemon's config is shared with a reader of its messages, that daemon has done the hiding.
    const bool reads_messages = command == Command::kRead || command == Command::kApply;
    if (reads_messages && !is_flag && options.given("user")) continue;
    if (name == "secret_key" && !options.given("encrypt"))
      throw Error("{} encrypts nothing by itself. Add encrypt=data or encrypt=all, or say encrypt=none.",
                  shown_setting(setting));
    if (const std::string obstacle = obstacle_to(name, options, payload); !obstacle.empty())
      throw Error("{} does not work with {}.", shown_setting(setting), obstacle);
  }
}

void review_options_of_missing_producers(const LoadedOptions& loaded) {
  std::vector<std::string> unused;
  for (const auto& [name, setting] : loaded.settings) {
    if (setting.option.support != Support::kMissingProducer || setting.value.empty()) continue;
    refuse_if_it_hides(loaded.options.table(), setting);
    unused.push_back(shown_setting(setting));
  }
  if (unused.empty() || !loaded.options.are_for_daemon() || loaded.options.given("producer")) return;
  log::warn(
      "No producer is chosen, so changes go to {}. These options are for a producer that rowcast lacks: {}.",
      loaded.options.text("producer"), fmt::join(unused, ", "));
}

}  // namespace rowcast
