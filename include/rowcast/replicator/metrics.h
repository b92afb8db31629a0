#pragma once
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "rowcast/base/counters.h"
#include "rowcast/base/wait_clock.h"
#include "rowcast/mysql/source.h"
#include "rowcast/state/checkpoint.h"

namespace rowcast {

// What the pipeline tells of itself, for other threads to read. It holds no value of any row.
class PipelineMetrics {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Phase { kStarting, kStandby, kStreaming, kReconnecting };

  struct TableRows {
    TableName table;  // Empty for all that came after the first kMostTables.
    std::uint64_t rows = 0;
  };
  struct Snapshot {
    TableName table;
    std::uint64_t rows = 0;
    std::uint64_t expected_rows = 0;
    std::size_t tables_left = 0;  // With this one; 0 if there is no snapshot.
  };
  struct State {
    Phase phase = Phase::kStarting;
    Clock::time_point phase_since = Clock::now();
    std::shared_ptr<const Source> source;  // It has no session, and is only asked or copied.
    Position delivered;
    std::uint64_t delivered_rows = 0;
    std::uint64_t abandoned_rows = 0;  // Of those, the ones that a lost target will be sent again.
    std::uint32_t delivered_time = 0;  // Of the last transaction, by the server's clock.
    std::optional<Clock::time_point> awaited_since;  // While the destination owes an acknowledgement.
    std::optional<Clock::time_point> failing_since;  // While the target is lost again and again.
    Clock::time_point last_failure;
    Clock::time_point stream_lost;  // When stream_is_sound last fell.
    Snapshot snapshot;
  };
  // The figures at the moment of a commit.
  struct Commit {
    Clock::time_point time;
    std::uint64_t rows = 0;
    std::uint32_t event_time = 0;
  };

  static constexpr std::size_t kMostTables = 500;

  Counter rows;  // Given to the producer.
  Counter refused_messages;
  Counter reconnects;
  Counter spilled_bytes;
  Counter event_time;  // Of the last transaction that was read.
  Counter late_checkpoints;
  Samples transaction_rows;
  Samples transaction_ms;
  Samples publish_us;
  Samples age_ms;
  QueueGauges queue;
  WaitClock producer_call;
  WaitClock acknowledgement;
  std::atomic<Clock::time_point> last_turn = Clock::now();  // Of the daemon's loop.
  std::atomic<Clock::time_point> last_batch = Clock::now();
  // False from a loss until a new stream has advanced or lasted, however often it connects.
  std::atomic<bool> stream_is_sound = true;

  // A checkpoint whose last change is older than `age_limit` is late.
  explicit PipelineMetrics(std::chrono::seconds age_limit) : age_limit_(age_limit) {}

  // The counter lasts as long as this object.
  [[nodiscard]] Counter& rows_of(const TableName& table);
  void enter(Phase phase);
  void begin_stream(const Source* server);
  [[nodiscard]] Commit note_commit();
  void note_delivered(const Commit& commit, const Checkpoint& checkpoint);
  void note_target_lost();

  [[nodiscard]] State state() const;
  [[nodiscard]] std::vector<TableRows> tables() const;

 private:
  std::chrono::seconds age_limit_;
  mutable std::mutex mutex_;
  State state_;
  std::map<TableName, Counter> tables_;
};

}  // namespace rowcast
