#include "rowcast/apply/apply.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/destinations/sql/copy_options.h"
#include "signal_watcher.h"

namespace rowcast {
namespace {

std::optional<FlatConfig> flat_config(const Options& options) {
  if (!options.given("tableName")) return std::nullopt;
  const auto list = [&](const char* name) {
    const std::string text = options.text(name);
    const std::vector<std::string_view> names = split_list(text, ',');
    return std::vector<std::string>(names.begin(), names.end());
  };
  return FlatConfig{options.text("tableName"),
                    list("key"),
                    list("nonKey"),
                    options.text("insertMode"),
                    options.text("nullValueAction") == "DELETE",
                    options.flag("excludeNonDeclaredFields")};
}

}  // namespace

void apply_command(const Options& options) {
  Controls controls;
  controls.delivering = true;
  const SignalWatcher signals(controls);
  if (!options.given("sql_url") && !options.given("jdbcUrl"))
    throw Error("rowcast apply needs a database. Add --sql_url=URL.");
  const Filter filter(options.text("filter"));
  ApplyConfig config{input_config(options, AtEndOfTopic::kWait),
                     sql::copy_config(options, filter),
                     sql::copy_cadence(options),
                     flat_config(options),
                     options.text("dead_letter_file"),
                     options.text("dead_letter_topic"),
                     filter,
                     options.given("exclude_columns") || options.given("mask")};
  config.copy.has_source = false;
  config.input.group = "rowcast-" + config.copy.client_id;
  apply_input(config, controls.stop);
}

}  // namespace rowcast
