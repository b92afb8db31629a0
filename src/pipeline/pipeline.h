#pragma once
#include "catch_up_log.h"
#include "checkpoint/coordinator.h"
#include "checkpoint/saved_state.h"
#include "dispatcher.h"
#include "rowcast/pipeline/daemon.h"
#include "snapshot/snapshotter.h"

namespace rowcast {

// Unwinds from wherever a request to stop is noticed.
struct Stopped : std::exception {};

// Moves changes through the daemon's stages: from the replicator or a snapshot into chunks, through the
// dispatcher to the producer, and on to a checkpoint. No stage calls another; this class calls them all.
class Pipeline {
 public:
  // `server` is null if there is none to ask for definitions and snapshots.
  Pipeline(const DaemonConfig& config, SavedState start, Source* server, StateStore& store,
           const Outlet& outlet, Controls& controls, PipelineMetrics& metrics);

  [[nodiscard]] Replicator& replicator() { return replicator_; }
  [[nodiscard]] const Snapshotter& snapshots() const { return snapshots_; }
  // Closes the sessions of snapshots, which go on later through one connection.
  void spare_connections() {
    snapshots_.interrupt();
    snapshots_.use_one_connection();
  }
  [[nodiscard]] const Position& saved_position() const { return coordinator_.last().position; }
  // Whether all that the replicator has read can still be delivered, and ends between two transactions.
  [[nodiscard]] bool can_reconnect() const {
    return !dispatcher_.has_failed() && !replicator_.is_inside_transaction();
  }

  // Prepares for a stream that starts, or starts again.
  void begin_stream();
  void take(const EventBatch& batch);
  // Reads the definitions that a start at an old position lacks, once the stream has reached `end`.
  void capture_schema_at(const Position& end);
  // Completes the definitions for a SQL copy, once in a run. Call it before the first event.
  void learn_details();
  void advance_snapshots();
  // Starts all that has been taken on its way to the destination.
  void flush();
  // Call it when no event is waiting.
  void keep_up();
  // Does all that is due between events. Throws Stopped.
  void attend(SourceLoad load);

  // Returns once all that has been taken is delivered, and a checkpoint is saved after it.
  void checkpoint_now();
  // Each of these is the last call, and saves how far delivery has come.
  void finish();
  void finish_at_undeliverable();
  // Does nothing unless a change has failed after it had left the replicator.
  void finish_after(const Error& failure);

 private:
  void submit_stream_chunk();
  void announce_schema();
  void attend_to_snapshot_requests();
  void reserve_snapshot_seqnos();
  void await_reservation();
  void check_transforms();
  void send_heartbeat();
  void take_feedback();
  void show_progress(SourceLoad load);
  [[nodiscard]] bool can_commit() const;
  [[nodiscard]] StreamPlace stream_place() const {
    return {replicator_.position(), replicator_.groups_passed()};
  }
  [[nodiscard]] GroupCounts groups() const {
    return {replicator_.groups_passed(), replicator_.foreign_groups_passed()};
  }
  [[nodiscard]] Checkpoint drain_to_checkpoint();
  [[nodiscard]] Checkpoint checkpoint_at(const StreamProgress& progress) const;
  void save(Checkpoint checkpoint) { coordinator_.save(std::move(checkpoint), history_.unsaved, groups()); }

  const DaemonConfig& config_;
  Source* server_;
  StateStore& store_;
  const Outlet& outlet_;
  Controls& controls_;
  PipelineMetrics& metrics_;
  CatchUpLog catch_up_log_{metrics_};

  SchemaHistory history_;
  bool has_maxwell_definitions_;
  bool has_learnt_details_ = false;
  bool has_checked_transforms_ = false;
  bool owes_announcement_;
  Replicator replicator_;
  Snapshotter snapshots_;
  Dispatcher dispatcher_;
  CheckpointCoordinator coordinator_;

  std::chrono::steady_clock::time_point next_heartbeat_;
  std::optional<std::uint64_t>
      snapshot_seqno_;  // The last checkpoint has set numbers aside from this one on.
};

}  // namespace rowcast
