#pragma once
#include "copy_upkeep.h"
#include "initial_tables.h"
#include "replicator/tracking/schema_history.h"
#include "row_count.h"
#include "rowcast/replicator/metrics.h"
#include "rowcast/state/snapshot_requests.h"
#include "table_prefetch.h"
#include "table_snapshot.h"

namespace rowcast {

// Runs the initial snapshot and the bootstrap requests beside the stream, one job at a time. It reads the
// stream's chunks and statements, and fills chunks of its own when asked.
class Snapshotter {
 public:
  // Without `requests` it serves none. Without a `source` there must be no jobs. `copy` is null
  // unless the producer keeps one.
  Snapshotter(const DaemonConfig& config, const SchemaHistory& history, const Source* source,
              std::unique_ptr<SnapshotRequests> requests, SnapshotProgress progress, CopyInventory* copy,
              PipelineMetrics& metrics);

  // Does what it can without waiting, between two batches of events. Returns true if messages are due. The
  // caller then saves a checkpoint, calls begin_messages(), and calls fill() until that returns true.
  bool advance(const StreamPlace& stream);
  void begin_messages(std::uint64_t first_seqno, const StreamPlace& stream);
  bool fill(Chunk& chunk, std::size_t full_bytes);

  // Gives up what has been read and not sent, for a stream that starts again.
  void interrupt();
  // Call it if the server has refused a connection for having too many.
  void use_one_connection() { connections_ = 1; }
  // Whether to call attend_to_requests() now.
  [[nodiscard]] bool requests_are_due() const { return Clock::now() >= next_poll_; }
  // Whoever waits for such a request must be told only of what is durable, so a checkpoint comes first.
  [[nodiscard]] bool has_finished_request() const { return requests_ && progress_.finished_request != 0; }
  // Brings the requests' records up to date, and takes the next request if there is no other job.
  void attend_to_requests();

  // Copies it from its first row on, unless it waits for that already.
  void copy_again(const TableName& table);

  // Call it before a stream, and when the schema has been captured. Throws ConnectionLost.
  void learn_schema();

  [[nodiscard]] bool has_work() const { return !progress_.jobs.empty() || progress_.initial_after; }
  [[nodiscard]] std::set<TableName> tables_with_jobs() const;
  // How long the caller may wait for events before it calls advance() again.
  [[nodiscard]] std::chrono::milliseconds patience() const;
  [[nodiscard]] const SnapshotProgress& progress() const { return progress_; }

  // It must see each of the stream's chunks, and each statement once its group has ended. It may hold
  // back rows of the chunk.
  void observe(Chunk& chunk);
  void observe(const Statement& statement);
  // For a copy, it must also hear of the tables whose rows the filter has left out.
  void note_ignored_write(const TableName& table);
  // Asks the source what it needs to know of the statements. Throws ConnectionLost.
  void follow_up();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool awaits_server() const { return copy_ && copy_->awaits_server(); }
  [[nodiscard]] bool is_behind(const StreamPlace& stream) const {
    return scout_ && scout_->is_ahead_of(stream.position);
  }
  void take_initial_table();
  [[nodiscard]] CopyInventory::Filling filling_of(const TableName& name);
  void take_count();
  void hold_back(RowRun& run, const Envelope& envelope);
  void start_copy(const StreamPlace& stream);
  void end_job(std::uint64_t id);
  void abandon(const SnapshotJob& job);
  void finish_request(const SnapshotJob& job, std::string failure);
  [[nodiscard]] bool watches(const Plan& plan);
  void observe(const RowMap& row, const Coordinates& committed_at);
  void give_up(const SnapshotRefused& refusal);
  std::optional<TableName> follow_renames(SnapshotJob& job, const Statement& statement) const;
  void update_requests();

  const PipelineConfig& config_;
  const SchemaHistory& history_;
  const Source* source_;
  PipelineMetrics& metrics_;
  std::unique_ptr<SnapshotRequests> requests_;
  InitialTables initial_tables_;
  RateLimiter rate_;
  SnapshotProgress progress_;
  std::optional<CopyUpkeep> upkeep_;
  std::optional<RowCount> count_;  // The initial snapshot waits for it.
  bool has_ended_job_ = false;
  Clock::time_point next_attempt_;
  Clock::time_point next_poll_;
  bool requests_failing_ = false;

  std::size_t connections_;
  bool prefetches_;
  bool has_sent_ = false;  // The last call of advance() gave messages, so more may be ready.
  std::optional<BacklogScout> scout_;
  std::optional<TableReader> reader_;
  std::optional<TablePrefetch> prefetch_;
  std::optional<TableSnapshot> copy_;

  // These describe the run of rows at hand.
  std::vector<std::size_t> key_columns_;
  KeyLiterals old_key_;
  KeyLiterals new_key_;
};

}  // namespace rowcast
