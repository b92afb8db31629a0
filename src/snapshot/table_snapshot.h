#pragma once
#include <future>

#include "backlog_scout.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/delivery/copy_inventory.h"
#include "rowcast/state/checkpoint.h"
#include "snapshot_cutter.h"
#include "table_head.h"
#include "touch_log.h"
#include "view_locator.h"

namespace rowcast {

// The server will not give the table's rows, and trying again would not help.
class SnapshotRefused : public Error {
 public:
  using Error::Error;
};

// Something that may pass has broken off the reading.
class SnapshotInterrupted : public Error {
 public:
  using Error::Error;
};

// The server has no connection to spare.
class SnapshotCrowded : public SnapshotInterrupted {
 public:
  using SnapshotInterrupted::SnapshotInterrupted;
};

// Runs one job, as long as no DDL meets its table. It takes no lock, and holds the stream up for no query:
//  1. Another thread reads the next chunk of keys, and notes the end of the binlog afterwards.
//  2. The chunk waits until the stream has passed that end. Meanwhile the touch log keeps the keys that the
//     stream changes. A table that the stream's backlog leaves alone does not wait.
//  3. The chunk goes out without those keys, since the stream has given consumers a later form of them. A key
//     whose change had only some columns is read again.
//
// A copy without a key needs each row exactly once. So the stream's changes to the table are held back, one
// SELECT gives all rows, and then the held changes follow that the SELECT has not seen.
class TableSnapshot {
 public:
  enum class Step {
    kWaiting,
    kHasMessages,  // The caller saves a checkpoint, and then calls begin_messages() and fill().
    kDone,
  };
  // Where the job stands in the initial snapshot.
  struct Neighbours {
    bool rows_came_before = false;
    std::vector<TableName> later;  // The tables that follow.
    std::optional<TableHead> head;
  };

  // `tracked` is the table's definition in the schema history, if that has one. `copy` is null for messages.
  TableSnapshot(SnapshotJob& job, const PipelineConfig& config, std::shared_ptr<const Table> tracked,
                TableReader& reader, RateLimiter& rate, Neighbours neighbours, CopyInventory* copy,
                const StreamPlace& stream);
  TableSnapshot(const TableSnapshot&) = delete;
  TableSnapshot& operator=(const TableSnapshot&) = delete;
  // Leaves the reader of no use if it is busy.
  ~TableSnapshot();

  // Does what it can without waiting. Throws SnapshotRefused, and SnapshotInterrupted. `scout` may be null.
  Step advance(const StreamPlace& stream, BacklogScout* scout);
  // From here until fill() returns true, the job is ahead of what has been sent, and must not be saved.
  void begin_messages(Stamp stamp, const StreamPlace& stream);
  // Adds the due messages until they end, and returns true, or until the chunk has `full_bytes`.
  bool fill(Chunk& chunk, std::size_t full_bytes);

  [[nodiscard]] const SnapshotJob& job() const { return job_; }
  [[nodiscard]] bool is_complete() const { return due_ == Due::kCompleteMarker; }
  [[nodiscard]] bool awaits_server() const { return pending_.valid() || arrived_; }
  [[nodiscard]] TouchLog* touches() { return cutter_ ? &touches_ : nullptr; }
  // Unless this is null, the stream's changes to the table go there, and not to the producer.
  [[nodiscard]] HeldChanges* held_changes() { return keyless_ ? &keyless_->held : nullptr; }

  static constexpr std::size_t kMostRereads = 5000;

 private:
  enum class Due { kNothing, kStartMarker, kRows, kHeldChanges, kCompleteMarker };

  struct Keyless {
    enum class Stage { kNeedsView, kOpening, kReading, kCatchingUp };

    Keyless(const std::string& spill_directory, const Table& table)
        : held(spill_directory), locator(held, table) {}

    HeldChanges held;
    ViewLocator locator;
    Stage stage = Stage::kNeedsView;
    std::uint64_t reads = 0;      // This many SELECTs have ended. Only the rows of the first are sent.
    std::uint64_t next_held = 0;  // The place of the next held change to send.
    std::uint64_t sent_in_round = 0;
  };

  struct Reading {
    std::uint64_t attempt = 0;        // In which it was asked for.
    std::uint64_t groups_before = 0;  // That the stream had passed by then.
    RateLimiter::Clock::time_point asked;
    std::vector<KeyLiterals> keys;  // Of a reread.

    std::optional<ReadableTable> opened;
    std::optional<ReadView> view;
    Visibility visibility;
    SnapshotChunk chunk;
    KeyLiterals last_key;
    bool rows_follow = false;  // In later tables.
    std::exception_ptr failure;
    Position end;  // Of the binlog, afterwards.
  };

  void ask(Reading reading, const StreamPlace& stream, std::function<void(Reading&)> read);
  void ask_for_rows(const StreamPlace& stream);
  void receive();
  [[nodiscard]] bool may_overtake(const Reading& reading, const StreamPlace& stream,
                                  BacklogScout& scout) const;
  void accept(Reading reading);
  void watch_from(const StreamPlace& stream);
  void rewind();
  Step take_failure(const std::exception_ptr& failure);
  Step take_table(ReadableTable table, const StreamPlace& stream);
  Step take_rows(Reading reading, const StreamPlace& stream);
  [[nodiscard]] bool is_covered(const Reading& reading, std::uint64_t unsure) const;
  void await_settled_server();
  [[nodiscard]] std::vector<std::string> key_names() const;
  void start_job(const StreamPlace& stream);
  void begin_rows();
  [[nodiscard]] std::vector<bool> leave_out_touched(const PackedRows& rows);
  [[nodiscard]] SnapshotCutter::Marks marks() const;

  void ask_for_view(const StreamPlace& stream);
  void take_view(const Reading& reading, const ReadView& view, const StreamPlace& stream);
  void locate_view(const SnapshotChunk& chunk);
  bool add_held_changes(Chunk& chunk, std::size_t full_bytes);

  SnapshotJob& job_;
  const PipelineConfig& config_;
  TableReader& reader_;
  RateLimiter& rate_;
  Neighbours neighbours_;
  CopyInventory* copy_;
  ProgressMeter meter_;

  ReadableTable table_;
  std::optional<SnapshotCutter> cutter_;
  bool holds_changes_ = false;  // From the start marker on, there is `keyless_`.
  std::unique_ptr<Keyless> keyless_;

  Due due_ = Due::kNothing;
  Reading due_reading_;
  TouchLog::Touches due_touches_;

  TouchLog touches_;
  Coordinates watched_from_;
  std::uint64_t groups_unwatched_ = 0;
  std::uint64_t uncovered_in_a_row_ = 0;

  // The reader is up to two chunks ahead of the job.
  std::uint64_t attempt_ = 0;
  KeyLiterals read_after_;
  bool read_to_end_ = false;
  bool rereading_ = false;
  bool rereads_next_ = false;
  bool rows_follow_ = false;
  std::uint64_t chunks_since_wait_ = 0;
  std::size_t row_bytes_ = 1024;
  std::optional<Reading> arrived_;
  std::future<Reading> pending_;
};

}  // namespace rowcast
