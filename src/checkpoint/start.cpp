#include "start.h"

#include <fmt/format.h>

#include <random>

#include "maxwell_position.h"
#include "reconnection.h"
#include "replicator/tracking/live_schema.h"
#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/mysql/catalogue.h"
#include "scope.h"
#include "seeker.h"

namespace rowcast {
namespace {

SavedState empty_state(const DaemonConfig& config, const Source& source) {
  std::random_device random;
  const int lower_case = source.lower_case_table_names();
  return {{.history = fmt::format("{:08x}{:08x}", random(), random()),
           .lower_case_table_names = lower_case,
           .client_id = config.client_id},
          {.schema = Schema(lower_case), .capture_pending = true}};
}

// Global SELECT is not demanded, since an account may be limited to the databases that the filter includes.
void require_select(Source& source) {
  if (!Catalogue(source.schema_sql()).databases().empty()) return;
  throw Error(
      "The account can see no database on {}, so no table's columns can be learnt. GRANT SELECT ON *.* to "
      "it.",
      source.describe());
}

SavedState start_at_end(const DaemonConfig& config, Source& source) {
  SavedState state = empty_state(config, source);
  Position& position = state.checkpoint.position;
  position =
      source.position_at(LiveSchema(source, config.pipeline.filter, state.history.schema).capture_at_end());
  if (source.gtid_mode()) {
    position.gtids = gtids_before(source, position.at);
    position.gtids->add(source.purged_gtids());
    position.by_gtid = true;
  }
  state.history.commit(position);
  state.history.capture_pending = false;
  return state;
}

std::optional<SavedState> inherit_from_maxwell(const DaemonConfig& config, Source& source,
                                               StateStore& store) {
  auto maxwell = store.maxwell_position({source.server_id(), source.lower_case_table_names()});
  if (!maxwell) return std::nullopt;
  const Location location = locate_inherited(source, *maxwell);
  log::info("Taking over from Maxwell at {}.", location.position.text());
  SavedState state = empty_state(config, source);
  state.checkpoint.position = location.position;
  state.checkpoint.partial = location.inside;
  state.checkpoint.from_maxwell = true;
  state.checkpoint.maxwell_database = maxwell->database;
  state.history.schema = std::move(maxwell->schema);
  complete_inherited(source, config.pipeline.filter, location.position, state.history.schema);
  state.history.commit(location.position);
  return state;
}

// The destination's checkpoint wins, even if it has gone back with a restored backup. The local one counts
// only if it is the same one, or an operator has moved it since.
bool overrules(const Checkpoint& kept, const std::optional<SavedState>& local) {
  if (!local || kept.history != local->checkpoint.history) return true;
  return kept.sequence > local->checkpoint.sequence ||
         (kept.sequence < local->checkpoint.sequence && !local->checkpoint.is_moved);
}

SavedState take_over(Checkpoint kept, std::optional<SavedState> local, const DaemonConfig& config,
                     Source& source, StateStore& store) {
  const bool same_history = local && kept.history == local->checkpoint.history;
  SavedState state = local ? std::move(*local) : empty_state(config, source);
  if (same_history && store.has_schema(kept.schema_id)) {
    if (kept.schema_id != state.history.id) state.load_schema(store, kept.schema_id);
    state.history.capture_pending = kept.capture_pending;
  } else if (local) {
    Seeker(state, store, source, config.pipeline, nullptr).move_to({kept.position});
  }
  kept.history = state.checkpoint.history;
  kept.lower_case_table_names = state.checkpoint.lower_case_table_names;
  state.checkpoint = std::move(kept);
  return state;
}

void apply_init_position(SavedState& state, bool has_position, const DaemonConfig& config, Source& source,
                         StateStore& store) {
  const Location target = locate(source, *config.init_position);
  if (has_position) {
    Seeker(state, store, source, config.pipeline, nullptr).move_to(target);
  } else {
    state.checkpoint.position = target.position;
    state.checkpoint.partial = target.inside;
  }
  state.checkpoint.init_position = config.init_position->text();
}

SavedState try_start(const DaemonConfig& config, Source& source, StateStore& store,
                     const DestinationState& destination) {
  std::optional<Checkpoint> kept = destination.checkpoint;
  const bool is_new_copy = !kept && destination.is_copy;
  std::optional<SavedState> state = SavedState::load(store, config.client_id);
  if (state && is_new_copy && state->checkpoint.sequence > 0) {
    log::warn("The target has no checkpoint, so it lacks the changes before {}. {}",
              state->checkpoint.position.text(),
              config.initial_snapshot ? "Every table is copied again."
                                      : "snapshot=initial would copy every table again.");
    if (config.initial_snapshot) state->checkpoint.snapshot = {.initial_after = TableName()};
  }
  if (kept) claim_checkpoint(*kept, state, config);
  if (kept && !overrules(*kept, state)) kept.reset();

  const Checkpoint* const saved = kept ? &*kept : state ? &state->checkpoint : nullptr;
  const bool moves = config.init_position && (saved == nullptr || config.replay ||
                                              saved->init_position != config.init_position->text());
  if (config.init_position && !moves)
    log::info("init_position was applied before, so the saved position counts.");
  try {
    source.connect(saved != nullptr && !moves ? &saved->position : nullptr);
  } catch (const OtherServer& refusal) {
    if (!kept || state) throw;
    throw OtherServer(
        "{} That position is from {}. If another pipeline writes there, give this one a client_id of its "
        "own.",
        refusal.what(), config.destination);
  }

  source.require_servable(config.pipeline.filter);

  if (kept) state = take_over(std::move(*kept), std::move(state), config, source, store);
  const bool has_position = state.has_value();
  if (!has_position) {
    require_select(source);
    if (!moves) state = inherit_from_maxwell(config, source, store);
    if (!state) state = moves ? empty_state(config, source) : start_at_end(config, source);
    if (config.initial_snapshot) state->checkpoint.snapshot.initial_after.emplace();
    state->checkpoint.announces_schema = !moves && config.pipeline.output_ddl == DdlAudience::kDebezium;
  }
  if (moves) apply_init_position(*state, has_position, config, source, store);

  Position& position = state->checkpoint.position;
  if (source.gtid_mode() && !position.gtids) position.gtids = gtids_before(source, position.at);
  if (source.gtid_mode() && !position.by_gtid && position.server == source.identity()) {
    position.gtids->add(source.purged_gtids());
  }
  if (config.replay) state->checkpoint.resume_token.clear();
  state->checkpoint.scopes = config.scopes;
  state->save(store);
  failpoint("start-saved");
  return std::move(*state);
}

}  // namespace

SavedState find_start(const DaemonConfig& config, Source& source, StateStore& store,
                      const DestinationState& destination) {
  Reconnection reconnection(config.reconnection_retries);
  return reconnection.loop.run<ConnectionLost, SourceBehind>(
      [&] { return try_start(config, source, store, destination); },
      [&](const std::exception& failure, RetryLoop::Pause pause) {
        // A host that has worked before is having an outage. One that never has is more likely a mistake.
        const bool gives_up = dynamic_cast<const SourceBehind*>(&failure) != nullptr
                                  ? !source.has_several_hosts()
                                  : config.stop_at_end || (!destination.checkpoint && !store.checkpoint());
        if (gives_up) throw;
        reconnection.note_failure(failure, pause);
      });
}

}  // namespace rowcast
