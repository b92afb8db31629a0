#pragma once
#include <chrono>
#include <future>
#include <vector>

#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/requirements.h"
#include "rowcast/replicator/metrics.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

enum class SourceLoad {
  kIdle,
  kKeepingUp,  // No event is waiting, though more may come at once.
  kBusy,
};

// How many groups the stream has passed.
struct GroupCounts {
  std::uint64_t all = 0;
  std::uint64_t foreign = 0;  // These did more than write to the state database.
};

// Decides when a checkpoint is saved, and is the only one to save it. It has the producer commit, and saves
// once that is durable. The waiting happens on another thread, for one checkpoint at a time, and a failure
// there is thrown by the next call.
class CheckpointCoordinator {
 public:
  CheckpointCoordinator(StateStore& store, Producer& producer, const Requirements& requirements,
                        PipelineMetrics& metrics, Checkpoint saved)
      : store_(store),
        producer_(producer),
        requirements_(requirements),
        metrics_(metrics),
        last_(std::move(saved)) {}
  CheckpointCoordinator(const CheckpointCoordinator&) = delete;
  CheckpointCoordinator& operator=(const CheckpointCoordinator&) = delete;

  // The last one given to save(), to derive the next from.
  [[nodiscard]] const Checkpoint& last() const { return last_; }

  // The producer has asked for a commit, so the next checkpoint is due at once.
  void hurry() { is_hurried_ = true; }
  [[nodiscard]] bool is_due(SourceLoad load);

  // In both, `checkpoint` describes exactly what the producer has been sent. Of `unsaved`, they take the
  // schema versions that it needs.
  void save(Checkpoint checkpoint, std::vector<SchemaVersion>& unsaved, GroupCounts groups);
  void save_if_new(Checkpoint checkpoint, std::vector<SchemaVersion>& unsaved, GroupCounts groups);
  // Notes in the last checkpoint that this later transaction has stopped the daemon. Nothing is committed.
  void note_stuck_ahead(std::string group);
  // Returns once the last checkpoint is saved.
  void await();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool is_new(Checkpoint checkpoint, GroupCounts groups) const;

  StateStore& store_;
  Producer& producer_;
  const Requirements& requirements_;
  PipelineMetrics& metrics_;
  Checkpoint last_;
  GroupCounts last_groups_;
  Clock::time_point last_time_;
  bool is_hurried_ = false;
  std::future<void> saving_;
};

}  // namespace rowcast
