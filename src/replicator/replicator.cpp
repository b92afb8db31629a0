#include "rowcast/replicator/replicator.h"

#include <thread>

#include "backoff.h"
#include "catch_up_log.h"
#include "position/checkpointer.h"
#include "position/start.h"
#include "rowcast/base/log.h"
#include "search/scan.h"
#include "snapshot/snapshotter.h"
#include "tracking/announcement.h"
#include "transaction/pipeline.h"

namespace rowcast {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kIdleWait = 50ms;
// A stream that lasts this long counts as progress even on a server with nothing to send.
constexpr auto kHealthyStream = 2s;

// Unwinds from wherever a request to stop is noticed.
struct Stopped : std::exception {};

class Replicator final : private Watcher {
 public:
  Replicator(const ReplicatorConfig& config, Source& source, StateStore& store, Producer& producer,
             Requests& requests, Vitals& vitals)
      : config_(config),
        source_(source),
        store_(store),
        producer_(producer),
        requests_(requests),
        vitals_(vitals),
        progress_(find_start(config, source, store, producer)),
        pipeline_({.config = config.pipeline,
                   .producer = producer,
                   .history = progress_.history,
                   .start = progress_.checkpoint,
                   .source = &source,
                   .pause = [this] { attend(false); },
                   .watcher = *this}),
        checkpointer_(store, producer, vitals, progress_.checkpoint),
        snapshots_({config.pipeline, progress_.history, pipeline_, producer,
                    [this] { return begin_snapshot_messages(); }, [this] { reserve_for_snapshot(); },
                    [this] { save_and_await(); }, vitals},
                   source, config.serves_requests ? store.open_requests() : nullptr,
                   config.snapshot_rows_per_second, progress_.checkpoint.snapshot),
        backoff_(config.reconnection_retries) {
    if (source.gtid_mode()) pipeline_.reader().tracker().prefer_gtids();
  }

  void run() {
    producer_.resume(progress_.checkpoint.mark);
    if (config_.recapture_schema) {
      pipeline_.restart(source_.adopt(position()));
      capture(true);
    }
    save_and_await();
    requests_.delivering = true;
    try {
      stream_with_retries();
    } catch (const Stopped&) {
      log::debug("Stopping on request.");
    } catch (const Undeliverable&) {
      save_as_stuck();
      throw;
    } catch (const BinlogRefused&) {
      save_and_await();
      throw;
    }
    if (can_seal()) {
      reopen_if_asked();  // Or the next start would not know the file.
      save_and_await();
    }
    checkpointer_.await();
    if (requests_.stop || !requests_.restart)
      log::info("Stopped at {}.", checkpointer_.last().position.text());
  }

 private:
  [[nodiscard]] const Position& position() const { return pipeline_.tracker().position(); }

  void stream_with_retries() {
    for (bool connected = true;; connected = false) {
      try {
        if (!connected) source_.connect(&position());
        source_.require_servable(config_.pipeline.filter);
        stream();
        return;
      } catch (const ConnectionLost& loss) {
        wait_to_retry(loss);
      } catch (const SourceBehind& behind) {
        if (!backoff_.allows_catching_up()) throw;
        wait_to_retry(behind);
      }
    }
  }

  void wait_to_retry(const Error& failure) {
    vitals_.enter(Vitals::Phase::kReconnecting);
    vitals_.reconnects.add();
    if (backoff_.is_reset()) save_and_await();
    const auto pause = backoff_.pause_after(failure);
    for (const auto until = Clock::now() + pause; Clock::now() < until;) {
      attend(true);
      std::this_thread::sleep_for(kIdleWait);
    }
  }

  // By offset, a transaction goes on where the link broke, so that one of any size gets through.
  Position prepare_to_stream() {
    Position from = source_.adopt(position());
    const Coordinates& broken_at = pipeline_.reader().last_end();
    if (between_events_ && pipeline_.tracker().inside_group() && !from.by_gtid &&
        broken_at.file == from.at.file) {
      from.at = broken_at;
      return from;
    }
    pipeline_.restart(from);
    pipeline_.recover_prepared();
    return from;
  }

  void stream() {
    if (progress_.checkpoint.announces_schema) announce();
    snapshots_.interrupt();
    snapshots_.attend_to_requests();
    // A snapshot needs a stream that waits for more.
    const bool follows = !config_.stop_at_end || snapshots_.has_work();
    const Position from = prepare_to_stream();
    const Position end = source_.end();
    if (end.at < position().at) {
      throw BinlogRefused(
          "The server's binlog ends at {}, before the saved position {}: it was reset, restored or "
          "purged. Choose where to go on with `rowcast seek --to`.",
          end.at.text(), position().at.text());
    }
    const auto events = source_.open({.from = from,
                                      .replica_server_id = follows ? config_.replica_server_id : 0,
                                      .heartbeats = config_.binlog_heartbeat,
                                      .queue_bytes = config_.pipeline.queue_bytes(),
                                      .gauges = &vitals_.queue});
    vitals_.begin_stream(source_);
    log::info("Reading {} from {}, to {}. The state is in {}.", source_.describe(), from.text(),
              config_.destination, store_.describe());
    const Clock::time_point opened = Clock::now();
    const auto replication_watch = source_.watch_replication();
    for (EventBatch batch;;) {
      source_.release();
      const PopResult result = next_batch(*events, batch);
      if (requests_.restart) throw Stopped();  // This batch belongs to the new filter.
      if (result == PopResult::kItem) take(batch, from);
      if (Clock::now() - opened > kHealthyStream) note_sound_stream();
      if (progress_.history.capture_pending) capture_if_reached(end);
      if (result == PopResult::kClosed) break;
      attend(result == PopResult::kTimedOut);
      if (replication_watch) replication_watch->poll();
      if (!follows) continue;
      snapshots_.advance();
      if (config_.stop_at_end && !snapshots_.has_work() && position().has_reached(end)) return;
    }
    if (follows) throw ConnectionLost("{} ended the binlog stream.", source_.describe());
    require_reached(position(), end);
    take_wishes();
    if (snapshots_.has_work()) stream();
  }

  void announce() {
    std::vector<AnnouncedDdl> statements;
    if (config_.pipeline.output_ddl == DdlAudience::kDebezium) {
      statements = announce_schema(source_, progress_.history.schema, config_.pipeline.filter);
      statements.back().change.is_last_of_start = !snapshots_.has_work();
    }
    Envelope envelope = snapshot_envelope(position().at, progress_.history.id,
                                          pipeline_.emitter().take_seqnos(statements.size()));
    save_and_await();
    for (const AnnouncedDdl& statement : statements) {
      producer_.send_ddl(statement.change, statement.sql, envelope);
      ++envelope.first_seqno;
    }
    progress_.checkpoint.announces_schema = false;
    save_and_await();
  }

  PopResult next_batch(EventSource& events, EventBatch& batch) {
    const PopResult result = events.next(batch, 0ms);
    if (result != PopResult::kTimedOut) return result;
    producer_.flush();
    return events.next(batch, snapshots_.awaits_server() ? 1ms : snapshots_.has_work() ? 5ms : kIdleWait);
  }

  void take(const EventBatch& batch, const Position& from) {
    store_.confirm_ownership();
    between_events_ = false;
    vitals_.last_batch = Clock::now();
    pipeline_.take(batch);
    between_events_ = true;
    if (backoff_.is_reset()) return;
    const bool advanced =
        from.by_gtid ? position().gtids != from.gtids : pipeline_.reader().last_end() > from.at;
    if (advanced) note_sound_stream();
  }

  void note_sound_stream() {
    backoff_.reset();
    vitals_.stream_is_sound = true;
  }

  void capture_if_reached(const Position& end) {
    if (pipeline_.tracker().inside_group() || !position().has_reached(end)) return;
    producer_.flush();
    capture(progress_.checkpoint.from_maxwell);
    progress_.checkpoint.from_maxwell = false;
    progress_.history.capture_pending = false;
    // A replay would not capture at this very place, so its schema_id has to be saved before any row has it.
    save_and_await();
  }

  void capture(bool replaces) {
    pipeline_.schema().capture(position(), replaces);
    progress_.history.commit(position());
  }

  // Everything that happens between events.
  void attend(bool source_is_idle) {
    if (requests_.stop) throw Stopped();
    show_progress(source_is_idle);
    store_.confirm_ownership();
    if (!can_seal()) return;
    take_wishes();
    reopen_if_asked();
    if (source_is_idle) producer_.flush();
    if (!checkpointer_.is_due(source_is_idle)) return;
    Checkpoint checkpoint = current_checkpoint(false);
    const bool beats = config_.heartbeat_interval.count() > 0 && Clock::now() >= next_heartbeat_;
    if (beats) {
      producer_.send_heartbeat();
      next_heartbeat_ = Clock::now() + config_.heartbeat_interval;
    }
    if (beats || is_news(checkpoint) || producer_.wants_seal()) return save(std::move(checkpoint));
    vitals_.note_delivered(vitals_.seal(), checkpoint);
  }

  void reopen_if_asked() {
    if (!requests_.reopen.exchange(false)) return;
    save_and_await();
    producer_.reopen();
    save_and_await();
  }

  void show_progress(bool source_is_idle) {
    vitals_.last_turn = Clock::now();
    vitals_.spilled_bytes.set(pipeline_.spilled_bytes());
    vitals_.event_time.set(pipeline_.tracker().group().timestamp);
    catch_up_log_.note(pipeline_.reader().last_end(), source_is_idle);
  }

  // Saving a position that only the state's own writes have moved would move it again, for ever.
  [[nodiscard]] bool is_news(Checkpoint checkpoint) const {
    const Checkpoint& last = checkpointer_.last();
    const bool only_own_writes = pipeline_.groups_passed() > groups_saved_ &&
                                 pipeline_.foreign_groups_passed() == foreign_groups_saved_;
    if (only_own_writes && checkpoint.position.at.file == last.position.at.file)
      checkpoint.position = last.position;
    return checkpoint != last;
  }

  // A checkpoint stands before a snapshot's messages and sets their numbers aside, since a replay after a
  // crash has other messages in their place.
  std::uint64_t begin_snapshot_messages() {
    if (!reserved_seqno_) reserve_for_snapshot();
    checkpointer_.await();
    return *reserved_seqno_;
  }

  // The checkpoint after one chunk is also the one before the next.
  void reserve_for_snapshot() {
    reserved_seqno_ = pipeline_.emitter().take_seqnos(Pace::kMostChunkRows + 1);
    save(current_checkpoint(false));
  }

  void before_changes(bool has_notices) override {
    if (has_notices && producer_.needs_seal_before_ddl()) save_before_ddl();
    if (std::exchange(reserved_seqno_, std::nullopt)) checkpointer_.await();
  }
  void note_statement(const Statement& statement) override {
    take_wishes();
    if (producer_.needs_seal_before_ddl()) before_statement_ = snapshots_.progress();
    snapshots_.note_statement(statement);
  }
  // The snapshots have followed the statement already, and a replay will have them follow it again.
  void save_before_ddl() {
    Checkpoint checkpoint = current_checkpoint(false);
    checkpoint.snapshot = before_statement_;
    save(std::move(checkpoint));
    checkpointer_.await();
  }
  bool watches(const Plan& plan) override { return snapshots_.watches(plan); }
  void note_row(const RowMap& row) override { snapshots_.note_row(row); }
  void count_rows(Target& target, std::uint64_t rows) override {
    if (target.rows_sent == nullptr) target.rows_sent = &vitals_.rows_of(target.plan->table->name);
    target.rows_sent->add(rows);
    vitals_.rows.add(rows);
  }
  void count_transaction(std::uint64_t rows, std::uint32_t seconds) override {
    vitals_.transaction_rows.add(rows);
    vitals_.transaction_ms.add(std::uint64_t{seconds} * 1000);
  }

  [[nodiscard]] bool can_seal() const {
    return !pipeline_.is_emitting() || !producer_.keeps_transactions_whole();
  }

  // Where the transactions before the failed one are given up with it, `seek --skip` needs its name.
  void save_as_stuck() {
    if (can_seal()) return save_and_await(true);
    Checkpoint checkpoint = checkpointer_.last();
    checkpoint.stuck = true;
    checkpoint.partial = {.group = pipeline_.tracker().group().id()};
    checkpointer_.save_unsealed(checkpoint);
  }

  void take_wishes() {
    for (const TableName& table : producer_.take_snapshot_wishes()) snapshots_.copy_again(table);
  }

  [[nodiscard]] Checkpoint current_checkpoint(bool stuck) {
    take_wishes();
    Checkpoint checkpoint = checkpointer_.last();
    pipeline_.describe(checkpoint);
    checkpoint.snapshot = snapshots_.progress();
    checkpoint.from_maxwell = progress_.checkpoint.from_maxwell;
    checkpoint.announces_schema = progress_.checkpoint.announces_schema;
    checkpoint.is_moved = false;
    checkpoint.stuck = stuck;
    return checkpoint;
  }

  void save(Checkpoint checkpoint) {
    groups_saved_ = pipeline_.groups_passed();
    foreign_groups_saved_ = pipeline_.foreign_groups_passed();
    checkpointer_.save(std::move(checkpoint), std::exchange(progress_.history.unsaved, {}));
  }

  void save_and_await(bool stuck = false) {
    save(current_checkpoint(stuck));
    checkpointer_.await();
  }

  const ReplicatorConfig& config_;
  Source& source_;
  StateStore& store_;
  Producer& producer_;
  Requests& requests_;
  Vitals& vitals_;
  CatchUpLog catch_up_log_{vitals_};
  Progress progress_;
  Pipeline pipeline_;
  Checkpointer checkpointer_;
  Snapshotter snapshots_;
  SnapshotProgress before_statement_;
  Backoff backoff_;
  Clock::time_point next_heartbeat_;
  std::optional<std::uint64_t> reserved_seqno_;  // For a snapshot, by the last checkpoint.
  std::uint64_t groups_saved_ = 0;
  std::uint64_t foreign_groups_saved_ = 0;
  bool between_events_ = true;  // False if a failure left an event half taken.
};

}  // namespace

void replicate(const ReplicatorConfig& config, Source& source, StateStore& store, Producer& producer,
               Requests& requests, Vitals& vitals) {
  Replicator(config, source, store, producer, requests, vitals).run();
}

}  // namespace rowcast
