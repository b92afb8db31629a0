#include "coordinator.h"

#include <algorithm>
#include <iterator>

#include "rowcast/io/failpoint.h"

namespace rowcast {
namespace {

std::vector<SchemaVersion> take_versions_through(std::uint64_t id, std::vector<SchemaVersion>& unsaved) {
  const auto end = std::ranges::upper_bound(unsaved, id, {}, &SchemaVersion::id);
  std::vector<SchemaVersion> versions(std::make_move_iterator(unsaved.begin()), std::make_move_iterator(end));
  unsaved.erase(unsaved.begin(), end);
  return versions;
}

}  // namespace

bool CheckpointCoordinator::is_due(SourceLoad load) {
  constexpr std::chrono::milliseconds kIdleInterval(100);
  if (is_hurried_) return true;
  if (saving_.valid() && saving_.wait_for(Clock::duration::zero()) != std::future_status::ready) return false;
  await();
  return Clock::now() - last_time_ >= (load == SourceLoad::kBusy
                                           ? requirements_.checkpoint_interval
                                           : requirements_.visibility_interval.value_or(kIdleInterval));
}

void CheckpointCoordinator::save(Checkpoint checkpoint, std::vector<SchemaVersion>& unsaved,
                                 GroupCounts groups) {
  await();
  ++checkpoint.sequence;
  std::vector<SchemaVersion> versions = take_versions_through(checkpoint.schema_id, unsaved);
  // A checkpoint in the destination must never name a version that the store lacks.
  if (requirements_.stores_checkpoint && !versions.empty()) {
    store_.save_history(std::exchange(versions, {}));
    failpoint("history-saved");
  }
  failpoint("before-commit");
  const PipelineMetrics::Commit commit = metrics_.note_commit();
  Acknowledgement acknowledgement = [&] {
    const WaitClock::Wait wait(metrics_.producer_call);
    return producer_.commit(serialize(checkpoint));
  }();
  failpoint("committed");
  checkpoint.resume_token = std::move(acknowledgement.resume_token);
  last_ = checkpoint;
  last_groups_ = groups;
  last_time_ = Clock::now();
  is_hurried_ = false;
  saving_ =
      std::async(std::launch::async, [this, commit, await_durable = std::move(acknowledgement.await_durable),
                                      checkpoint = std::move(checkpoint), versions = std::move(versions)] {
        if (await_durable) {
          const WaitClock::Wait wait(metrics_.acknowledgement);
          await_durable();
        }
        failpoint("output-durable");
        store_.save(checkpoint, versions);
        failpoint("checkpoint-saved");
        metrics_.note_delivered(commit, checkpoint);
      });
}

void CheckpointCoordinator::save_if_new(Checkpoint checkpoint, std::vector<SchemaVersion>& unsaved,
                                        GroupCounts groups) {
  if (is_hurried_ || is_new(checkpoint, groups)) return save(std::move(checkpoint), unsaved, groups);
  metrics_.note_delivered(metrics_.note_commit(), checkpoint);
}

// Saving a position that only the state's own writes have moved would move it again, for ever.
bool CheckpointCoordinator::is_new(Checkpoint checkpoint, GroupCounts groups) const {
  const bool only_own_writes = groups.all > last_groups_.all && groups.foreign == last_groups_.foreign;
  if (only_own_writes && checkpoint.position.at.file == last_.position.at.file)
    checkpoint.position = last_.position;
  return checkpoint != last_;
}

void CheckpointCoordinator::note_stuck_ahead(std::string group) {
  await();
  last_.stuck = true;
  last_.partial = {.group = std::move(group)};
  store_.save(last_, {});
}

void CheckpointCoordinator::await() {
  if (saving_.valid()) saving_.get();
}

}  // namespace rowcast
