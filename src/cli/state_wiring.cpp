#include "rowcast/cli/settings.h"
#include "wiring.h"

namespace rowcast {

StateConfig state_config(const Options& options, bool read_only) {
  StateConfig config{.directory = options.text("state_dir"),
                     .max_schemas = options.number("max_schemas"),
                     .read_only = read_only,
                     .client_id = options.text("client_id"),
                     .database = options.text("schema_database"),
                     .stands_by = options.flag("ha"),
                     .awaits_writes = options.command() == Command::kRun && !options.flag("stop_at_end")};
  const std::optional<Checkpoint> local = local_checkpoint(config);
  if (options.given("schema_database") || options.flag("ha")) {
    config.servers = state_endpoints(options);
    if (local && !options.given("init_position") && !survey_state_database(config).has_own_position) {
      throw Error(
          "The position is in {}, and state never moves to MySQL by itself. Leave out schema_database and "
          "ha, or move it by adding --init_position={}.",
          config.directory, local->position.at.text());
    }
    return config;
  }
  if (local) {
    config.maxwell_database = local->maxwell_database;
  } else if (options.given("user")) {
    config.servers = state_endpoints(options);
    const StateDatabase found = survey_state_database(config);
    // A saved position decides, even if it cannot be written today. Only a first start has a choice.
    if (found.has_own_position || found.takes_writes) return config;
    if (found.has_maxwell_position) config.maxwell_database = config.database;
  }
  config.database.clear();
  return config;
}

std::unique_ptr<StateStore> open_state(const StateConfig& config) {
  return config.database.empty() ? open_local_state(config) : open_mysql_state(config);
}

std::unique_ptr<StateStore> open_existing_state(const StateConfig& config) {
  StateConfig reading = config;
  reading.read_only = true;
  auto store = open_state(reading);
  if (!store->checkpoint()) {
    throw Error(
        "There is no state in {} for the client_id \"{}\". Give the daemon's state_dir, or its host, user, "
        "password and client_id. A first start chooses its place with --init_position.",
        store->describe(), config.client_id);
  }
  return config.read_only ? std::move(store) : open_state(config);
}

}  // namespace rowcast
