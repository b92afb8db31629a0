#include "streaming.h"

#include <thread>

#include "checkpoint/reconnection.h"
#include "pipeline.h"
#include "replicator/search/scan.h"
#include "rowcast/base/log.h"

namespace rowcast {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kIdleWait = 50ms;
// A stream that lasts this long counts as progress even on a server with nothing to send.
constexpr auto kHealthyStream = 2s;

// Keeps the pipeline fed from the source, through lost links and failovers.
class Streaming {
 public:
  Streaming(const DaemonConfig& config, BinlogSource& source, const StateStore& store, Pipeline& pipeline,
            const Controls& controls, PipelineMetrics& metrics)
      : config_(config),
        source_(source),
        store_(store),
        pipeline_(pipeline),
        replicator_(pipeline.replicator()),
        controls_(controls),
        metrics_(metrics),
        reconnection_(config.reconnection_retries) {}

  void run() {
    try {
      reconnection_.loop.run<ConnectionLost, SourceBehind>(
          [&] { connect_and_stream(); },
          [&](const std::exception& failure, RetryLoop::Pause pause) { note_loss(failure, pause); },
          [&](RetryLoop::Pause pause) { wait(pause); });
    } catch (const Stopped&) {
      log::debug("Stopping on request.");
    } catch (const Undeliverable&) {
      pipeline_.finish_at_undeliverable();
      throw;
    } catch (const BinlogRefused&) {
      pipeline_.finish();
      throw;
    }
    pipeline_.finish();
  }

 private:
  [[nodiscard]] const Position& position() const { return replicator_.position(); }

  void connect_and_stream() {
    if (!std::exchange(is_connected_, false)) source_.connect(&position());
    source_.require_servable(config_.pipeline.filter);
    // What a stream to the end has delivered can call for a snapshot, which needs another stream.
    do {
      pipeline_.begin_stream();
      stream();
    } while (pipeline_.snapshots().has_work());
  }

  void note_loss(const std::exception& failure, RetryLoop::Pause pause) {
    if (!pipeline_.can_reconnect()) throw;
    metrics_.enter(PipelineMetrics::Phase::kReconnecting);
    metrics_.reconnects.add();
    if (dynamic_cast<const TooManyConnections*>(&failure) != nullptr) pipeline_.spare_connections();
    if (reconnection_.loop.failures() == 1) pipeline_.checkpoint_now();
    reconnection_.note_failure(failure, pause);
  }

  void wait(RetryLoop::Pause pause) {
    for (const auto until = Clock::now() + pause; Clock::now() < until;) {
      pipeline_.attend(SourceLoad::kIdle);
      std::this_thread::sleep_for(kIdleWait);
    }
  }

  // By offset, a transaction goes on where the link broke, so that one of any size gets through.
  Position prepare_to_stream() {
    Position from = source_.adopt(position());
    const Coordinates& broken_at = replicator_.reader().last_end();
    if (between_events_ && replicator_.tracker().inside_group() && !from.by_gtid &&
        broken_at.file == from.at.file) {
      from.at = broken_at;
      return from;
    }
    replicator_.restart(from);
    pipeline_.learn_details();
    replicator_.recover_prepared();
    return from;
  }

  std::unique_ptr<EventSource> open(const Position& from, const Position& end,
                                    std::uint32_t replica_server_id) {
    if (end.at < position().at) {
      throw BinlogRefused(
          "The server's binlog ends at {}, before the saved position {}: it was reset, restored or "
          "purged. Choose where to go on with `rowcast seek --to`.",
          end.at.text(), position().at.text());
    }
    auto events = source_.open({.from = from,
                                .replica_server_id = replica_server_id,
                                .heartbeats = config_.binlog_heartbeat,
                                .queue_bytes = config_.pipeline.queue_bytes(),
                                .gauges = &metrics_.queue});
    metrics_.begin_stream(source_.server());
    log::info("Reading {} from {}, to {}. The state is in {}.", source_.describe(), from.text(),
              config_.destination, store_.describe());
    return events;
  }

  // Returns only with stop_at_end.
  void stream() {
    // A snapshot needs a stream that waits for more.
    const bool follows = !config_.stop_at_end || pipeline_.snapshots().has_work();
    const Position from = prepare_to_stream();
    const Position end = source_.end();
    const auto events = open(from, end, follows ? config_.replica_server_id : 0);
    const Clock::time_point opened = Clock::now();
    const auto replication_watch = source_.watch_replication();
    for (EventBatch batch;;) {
      if (Source* const server = source_.server()) server->release();
      const PopResult result = next_batch(*events, batch);
      if (controls_.restart) throw Stopped();  // This batch belongs to the new filter.
      if (result == PopResult::kItem) take(batch, from);
      if (Clock::now() - opened > kHealthyStream) note_sound_stream();
      pipeline_.capture_schema_at(end);
      if (result == PopResult::kClosed) break;
      pipeline_.attend(result == PopResult::kTimedOut ? SourceLoad::kIdle : SourceLoad::kBusy);
      if (replication_watch) replication_watch->poll();
      if (!follows) continue;
      pipeline_.advance_snapshots();
      if (config_.stop_at_end && !pipeline_.snapshots().has_work() && position().has_reached(end)) return;
    }
    if (follows) throw ConnectionLost("{} ended the binlog stream.", source_.describe());
    require_reached(position(), end);
    pipeline_.flush();
  }

  PopResult next_batch(EventSource& events, EventBatch& batch) {
    const PopResult result = events.next(batch, 0ms);
    if (result != PopResult::kTimedOut) return result;
    pipeline_.keep_up();
    return events.next(batch, std::min(pipeline_.snapshots().patience(), kIdleWait));
  }

  void take(const EventBatch& batch, const Position& from) {
    between_events_ = false;
    pipeline_.take(batch);
    between_events_ = true;
    if (reconnection_.loop.failures() == 0) return;
    const bool advanced =
        from.by_gtid ? position().gtids != from.gtids : replicator_.reader().last_end() > from.at;
    if (advanced) note_sound_stream();
  }

  void note_sound_stream() {
    reconnection_.reset();
    metrics_.stream_is_sound = true;
  }

  const DaemonConfig& config_;
  BinlogSource& source_;
  const StateStore& store_;
  Pipeline& pipeline_;
  Replicator& replicator_;
  const Controls& controls_;
  PipelineMetrics& metrics_;
  Reconnection reconnection_;
  bool is_connected_ = true;
  bool between_events_ = true;  // It is false if a failure left an event half taken.
};

}  // namespace

void stream_changes(const DaemonConfig& config, SavedState start, BinlogSource& source, StateStore& store,
                    const Outlet& outlet, Controls& controls, PipelineMetrics& metrics) {
  Pipeline pipeline(config, std::move(start), source.server(), store, outlet, controls, metrics);
  Replicator& replicator = pipeline.replicator();
  if (source.gtid_mode()) replicator.prefer_gtids();
  if (config.recapture_schema) {
    replicator.restart(source.adopt(replicator.position()));
    replicator.capture_schema(Capture::kAll);
  }
  pipeline.checkpoint_now();
  controls.delivering = true;
  try {
    Streaming(config, source, store, pipeline, controls, metrics).run();
  } catch (const Error& failure) {
    pipeline.finish_after(failure);
    throw;
  }
  if (controls.stop || !controls.restart) log::info("Stopped at {}.", pipeline.saved_position().text());
}

}  // namespace rowcast
