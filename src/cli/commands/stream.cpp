#include "stream.h"

#include <libdeflate.h>

#include <random>

#include "rowcast/base/log.h"
#include "rowcast/base/retry_loop.h"
#include "rowcast/delivery/errors.h"

namespace rowcast {
namespace {

// A server drops a replica when another comes with its id, so the default must differ between instances.
std::uint32_t replica_server_id(const Options& options) {
  if (options.given("replica_server_id"))
    return static_cast<std::uint32_t>(options.number("replica_server_id"));
  std::random_device random;
  return std::uniform_int_distribution<std::uint32_t>(1U << 30, (1U << 31) - 1)(random);
}

std::uint32_t scope_of(const Options& options, const PipelineConfig& pipeline) {
  std::string text = pipeline.filter_text + '\n' + options.text("kafka_topic");
  if (options.given("debezium.topic.prefix")) text += '\n' + options.text("debezium.topic.prefix");
  return libdeflate_crc32(0, text.data(), text.size());
}

}  // namespace

Stream::Stream(Options given)
    : options(std::move(given)),
      config{.pipeline = pipeline_config(options),
             .client_id = options.text("client_id"),
             .replica_server_id = replica_server_id(options),
             .binlog_heartbeat = options.flag("binlog_heartbeat"),
             .reconnection_retries = options.number("replication_reconnection_retries"),
             .init_position = init_position(options),
             .replay = options.flag("replay"),
             .recapture_schema = options.flag("recapture_schema"),
             .stop_at_end = options.flag("stop_at_end"),
             .initial_snapshot = options.text("snapshot") == "initial",
             .serves_requests = options.text("bootstrapper") != "none" && !options.flag("replay"),
             .snapshot_rows_per_second = options.number("snapshot_rows_per_second")},
      output(options, config.pipeline) {
  config.destination = output.destination().describe();
  config.heartbeat_interval = output.format().heartbeat_interval;
  config.scopes = {scope_of(options, config.pipeline)};
}

void run_through_outages(Stream& stream, Source& source, StateStore& store, Controls& controls,
                         PipelineMetrics& metrics) {
  RetryLoop retries;
  const auto attempt = [&] {
    if (controls.stop) return;
    const auto began = std::chrono::steady_clock::now();
    try {
      const auto producer = stream.output.open([&] { metrics.refused_messages.add(); });
      run_daemon(stream.config, source, store,
                 {*producer, stream.output.format().factory, stream.output.requirements()}, controls,
                 metrics);
    } catch (const DestinationLost&) {
      if (std::chrono::steady_clock::now() - began > RetryLoop::kLongestPause) retries.reset();
      throw;
    } catch (const DestinationRefused& refusal) {
      throw Error(
          "{}. The target has all changes before its last commit. Remove the cause there and start again. If "
          "it lies in one table, the filter can exclude that.",
          refusal.what());
    }
  };
  retries.run<DestinationLost>(attempt, [&](const std::exception& loss, RetryLoop::Pause pause) {
    // A target that has never answered is more likely a mistake than an outage.
    if (!store.checkpoint() && !dynamic_cast<const DestinationLost&>(loss).has_answered()) throw;
    // A target's own text can quote a row, which monitoring must not show.
    log::warn("{} Starting again from the target's checkpoint in {} ms.", loss.what(), pause.count());
    log::show_trouble(
        "The SQL target takes no changes for now, and rowcast tries again. The log has the cause.");
    metrics.note_target_lost();
    controls.delivering = false;
    stream.config.recapture_schema = false;
  });
}

}  // namespace rowcast
