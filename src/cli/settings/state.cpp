#include "rowcast/cli/settings.h"

namespace rowcast {

StateConfig state_config(const Options& options, StateAccess access) {
  StateConfig config{.directory = options.text("state_dir"),
                     .max_schemas = options.number("max_schemas"),
                     .read_only = access == StateAccess::kRead,
                     .client_id = options.text("client_id"),
                     .database = options.text("schema_database"),
                     .stands_by = options.flag("ha"),
                     .awaits_writes = options.command() == Command::kRun && !options.flag("stop_at_end")};
  const std::optional<Checkpoint> local = local_checkpoint(config);
  const bool is_asked_for = options.given("schema_database") || config.stands_by;
  StateDatabase found;
  if (is_asked_for || (!local && options.given("user"))) {
    config.servers = state_endpoints(options);
    found = survey_state_database(config);
  }
  // A saved position decides, even if it cannot be written today. Only a first start has a choice.
  if (found.has_own_position) return config;
  // With Maxwell's options and an account that only reads, schema_database says where to take over from.
  const bool follows_maxwell =
      local ? local->maxwell_database == config.database && !options.given("init_position")
            : found.has_maxwell_position && found.denies_writes;
  if (config.stands_by || (is_asked_for && !follows_maxwell)) {
    if (local && !options.given("init_position")) {
      throw Error(
          "The position is in {}, and state never moves to MySQL by itself. Leave out schema_database and "
          "ha, or move it by adding --init_position={}.",
          config.directory, local->position.at.text());
    }
    return config;
  }
  if (!local && found.takes_writes) return config;
  config.maxwell_database = local                        ? local->maxwell_database
                            : found.has_maxwell_position ? config.database
                                                         : "";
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
