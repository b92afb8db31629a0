#include "start.h"

#include <fmt/format.h>

#include <random>
#include <thread>

#include "../backoff.h"
#include "../tracking/live_schema.h"
#include "inherit.h"
#include "mover.h"
#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/mysql/catalogue.h"
#include "scope.h"

namespace rowcast {
namespace {

Progress empty_progress(const ReplicatorConfig& config, const Source& source) {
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

Progress start_at_end(const ReplicatorConfig& config, Source& source) {
  Progress progress = empty_progress(config, source);
  Position& position = progress.checkpoint.position;
  position = source.position_at(
      LiveSchema(source, config.pipeline.filter, progress.history.schema).capture_at_end());
  if (source.gtid_mode()) {
    position.gtids = gtids_before(source, position.at);
    position.gtids->add(source.purged_gtids());
    position.by_gtid = true;
  }
  progress.history.commit(position);
  progress.history.capture_pending = false;
  return progress;
}

std::optional<Progress> inherit_from_maxwell(const ReplicatorConfig& config, Source& source,
                                             StateStore& store) {
  auto inheritance = store.inheritance({source.server_id(), source.lower_case_table_names()});
  if (!inheritance) return std::nullopt;
  const Location location = locate_inherited(source, *inheritance);
  log::info("Taking over from Maxwell at {}.", location.position.text());
  Progress progress = empty_progress(config, source);
  progress.checkpoint.position = location.position;
  progress.checkpoint.partial = location.inside;
  progress.checkpoint.from_maxwell = true;
  progress.checkpoint.maxwell_database = inheritance->database;
  progress.history.schema = std::move(inheritance->schema);
  complete_inherited(source, config.pipeline.filter, location.position, progress.history.schema);
  progress.history.commit(location.position);
  return progress;
}

// The destination's checkpoint wins, even if it has gone back with a restored backup. The local one counts
// only if it is the same one, or an operator has moved it since.
bool overrules(const Checkpoint& kept, const std::optional<Progress>& local) {
  if (!local || kept.history != local->checkpoint.history) return true;
  return kept.sequence > local->checkpoint.sequence ||
         (kept.sequence < local->checkpoint.sequence && !local->checkpoint.is_moved);
}

Progress take_over(Checkpoint kept, std::optional<Progress> local, const ReplicatorConfig& config,
                   Source& source, StateStore& store) {
  const bool same_history = local && kept.history == local->checkpoint.history;
  Progress progress = local ? std::move(*local) : empty_progress(config, source);
  if (same_history && store.has_schema(kept.schema_id)) {
    if (kept.schema_id != progress.history.id) progress.load_schema(store, kept.schema_id);
    progress.history.capture_pending = kept.capture_pending;
  } else if (local) {
    Mover(progress, store, source, config.pipeline, nullptr).move_to({kept.position});
  }
  kept.history = progress.checkpoint.history;
  kept.lower_case_table_names = progress.checkpoint.lower_case_table_names;
  progress.checkpoint = std::move(kept);
  return progress;
}

void apply_init_position(Progress& progress, bool has_position, const ReplicatorConfig& config,
                         Source& source, StateStore& store) {
  const Location target = locate(source, *config.init_position);
  if (has_position) {
    Mover(progress, store, source, config.pipeline, nullptr).move_to(target);
  } else {
    progress.checkpoint.position = target.position;
    progress.checkpoint.partial = target.inside;
  }
  progress.checkpoint.init_position = config.init_position->text();
}

Progress try_start(const ReplicatorConfig& config, Source& source, StateStore& store,
                   std::optional<Checkpoint> kept, bool is_new_copy) {
  std::optional<Progress> progress = Progress::load(store, config.client_id);
  if (progress && is_new_copy && progress->checkpoint.sequence > 0) {
    log::warn("The target has no checkpoint, so it lacks the changes before {}. {}",
              progress->checkpoint.position.text(),
              config.initial_snapshot ? "Every table is copied again."
                                      : "snapshot=initial would copy every table again.");
    if (config.initial_snapshot) progress->checkpoint.snapshot = {.initial_after = TableName()};
  }
  if (kept) claim_checkpoint(*kept, progress, config);
  if (kept && !overrules(*kept, progress)) kept.reset();

  const Checkpoint* const saved = kept ? &*kept : progress ? &progress->checkpoint : nullptr;
  const bool moves = config.init_position && (saved == nullptr || config.replay ||
                                              saved->init_position != config.init_position->text());
  if (config.init_position && !moves)
    log::info("init_position was applied before, so the saved position counts.");
  try {
    source.connect(saved != nullptr && !moves ? &saved->position : nullptr);
  } catch (const OtherServer& refusal) {
    if (!kept || progress) throw;
    throw OtherServer(
        "{} That position is from {}. If another pipeline writes there, give this one a client_id of its "
        "own.",
        refusal.what(), config.destination);
  }

  source.require_servable(config.pipeline.filter);

  if (kept) progress = take_over(std::move(*kept), std::move(progress), config, source, store);
  const bool has_position = progress.has_value();
  if (!has_position) {
    require_select(source);
    if (!moves) progress = inherit_from_maxwell(config, source, store);
    if (!progress) progress = moves ? empty_progress(config, source) : start_at_end(config, source);
    if (config.initial_snapshot) progress->checkpoint.snapshot.initial_after.emplace();
    progress->checkpoint.announces_schema = !moves && config.pipeline.output_ddl == DdlAudience::kDebezium;
  }
  if (moves) apply_init_position(*progress, has_position, config, source, store);

  Position& position = progress->checkpoint.position;
  if (source.gtid_mode() && !position.gtids) position.gtids = gtids_before(source, position.at);
  if (source.gtid_mode() && !position.by_gtid && position.server == source.identity()) {
    position.gtids->add(source.purged_gtids());
  }
  if (config.replay) progress->checkpoint.mark.clear();
  progress->checkpoint.scopes = config.scopes;
  progress->save(store);
  failpoint("start-saved");
  return std::move(*progress);
}

}  // namespace

Progress find_start(const ReplicatorConfig& config, Source& source, StateStore& store, Producer& producer) {
  std::optional<Checkpoint> kept;
  if (const auto stored = producer.kept_checkpoint()) kept = deserialize_checkpoint(*stored);
  for (Backoff backoff(config.reconnection_retries);;) {
    try {
      return try_start(config, source, store, kept, !kept && producer.keeps_transactions_whole());
    } catch (const ConnectionLost& loss) {
      // A host that has worked before is having an outage. One that never has is more likely a mistake.
      if (config.stop_at_end || (!kept && !store.checkpoint())) throw;
      std::this_thread::sleep_for(backoff.pause_after(loss));
    } catch (const SourceBehind& behind) {
      if (!source.has_several_hosts() || !backoff.allows_catching_up()) throw;
      std::this_thread::sleep_for(backoff.pause_after(behind));
    }
  }
}

}  // namespace rowcast
