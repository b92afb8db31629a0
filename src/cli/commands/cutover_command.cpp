#include "rowcast/cli/commands.h"
#include "rowcast/cutover/cutover.h"
#include "rowcast/destinations/sql/copy_options.h"
#include "rowcast/io/file.h"
#include "stream.h"

namespace rowcast {
namespace {

Options catch_up_options(const Options& options) {
  if (!options.given("sql_url") || (options.given("producer") && options.text("producer") != "sql"))
    throw Error(
        "rowcast cutover needs the options of a daemon that writes a copy: --producer=sql and "
        "--sql_url=URL.");
  if (options.choice<sql::Keep>("sql_keep") != sql::Keep::kCurrent) {
    throw Error(
        "With sql_keep={}, the copy has old rows that an application would take for current ones. Make a "
        "copy with sql_keep=current for the application.",
        options.text("sql_keep"));
  }
  if (!options.text("merge").empty())
    throw Error(
        "With merge, the copy's tables have other keys than the application expects. Make it a copy without "
        "merge.");
  return options.with("producer", "sql").with("stop_at_end", "true").with("replay", "false");
}

DaemonConfig replay_config(DaemonConfig config) {
  config.replay = true;
  config.init_position.reset();
  config.recapture_schema = config.initial_snapshot = config.serves_requests = false;
  return config;
}

}  // namespace

int cutover_command(const Options& options) {
  Stream stream(catch_up_options(options));
  Filter& filter = stream.config.pipeline.filter;
  CutoverConfig config{.verify = {.copy = sql::copy_config(options, filter),
                                  .filter = filter,
                                  .patience = std::chrono::seconds(0),
                                  .rows_per_second = options.number("snapshot_rows_per_second"),
                                  .connections = options.number("snapshot_connections")},
                       .watch = std::chrono::seconds(options.number("watch")),
                       .state_database = options.text("schema_database")};
  config.verify.copy.is_verifier = true;
  Source source = source_of(options, options.flag("gtid_mode"));
  File output = File::standard_output();
  const PrintLine print = [&](std::string_view line) { output.write(line); };
  // This does without the state, since even a reader leaves files in its directory.
  if (options.flag("print")) {
    print_cutover(source, config, print);
    return EXIT_SUCCESS;
  }

  StateConfig state = state_config(options, StateAccess::kRead);
  state.stands_by = false;
  filter.hide_state(state.hidden_database());
  config.verify.filter = filter;
  if (const auto saved = open_existing_state(state); saved->is_in_use())
    throw Error("The daemon is still running, with its state in {}. Stop it, and run rowcast cutover again.",
                saved->describe());
  // While this holds the state, no daemon and no standby can start.
  StateConfig writable = state;
  writable.read_only = false;
  const auto store = open_state(writable);
  if (!options.flag("local_writes_only")) source.require_logged_replication();
  Controls controls;
  PipelineMetrics metrics(std::chrono::seconds(options.number("metrics_age_slo")));
  const StoppedDaemon daemon{
      .catch_up = [&] { run_through_outages(stream, source, *store, controls, metrics); },
      .replay =
          [&](Producer& producer) {
            run_daemon(replay_config(stream.config), source, *open_state(state),
                       {producer, stream.output.format().factory, stream.output.requirements()}, controls,
                       metrics);
          }};
  return exit_status_of(cut_over(source, daemon, config, print));
}

}  // namespace rowcast
