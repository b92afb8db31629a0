#include "collector.h"

namespace rowcast::monitor {

using namespace std::chrono_literals;
using Kind = Metric::Kind;

Collector::Collector(const MonitorConfig& config, std::shared_ptr<const PipelineMetrics> pipeline)
    : config_(config),
      pipeline_(std::move(pipeline)),
      probe_(pipeline_, config.state_database),
      ticker_(1s, [this] { tick(); }) {}

Health Collector::health() const {
  Health health = judge(*pipeline_, pipeline_->state(), lag_sample());
  const std::lock_guard lock(mutex_);
  if (health.is_good() && last_refusal_ && Clock::now() - *last_refusal_ < 30s)
    health.destination_fault = "The destination has just refused messages. The log names them and the cause.";
  return health;
}

Metrics Collector::counts() const {
  const PipelineMetrics& pipeline = *pipeline_;
  const PipelineMetrics::State state = pipeline.state();
  const LagSample seen = lag_sample();
  const Health now = health();
  Metrics metrics{config_.metrics_prefix};
  const auto add = [&](const char* name, Kind kind, auto value, std::string_view help) {
    metrics.all.push_back({name, kind, help, static_cast<double>(value)});
  };
  const auto add_samples = [&](const char* name, Kind kind, const Samples& samples, double unit,
                               std::string_view help) {
    add(name, kind, samples.count(), help);
    for (const std::uint64_t sample : samples.sorted())
      metrics.all.back().samples.push_back(static_cast<double>(sample) * unit);
  };
  const std::uint64_t rows = pipeline.rows.value();
  const std::uint64_t failed = pipeline.refused_messages.value();
  const std::uint64_t succeeded =
      state.delivered_rows - std::min(state.delivered_rows, failed + state.abandoned_rows);

  add("row.count", Kind::kCounter, rows, "Rows that have passed the filter.");
  add("row.meter", Kind::kMeter, rows, "Rows that have passed the filter.");
  add("messages.succeeded", Kind::kCounter, succeeded, "Rows that the destination has acknowledged.");
  add("messages.succeeded.meter", Kind::kMeter, succeeded, "Rows that the destination has acknowledged.");
  add("messages.failed", Kind::kCounter, failed, "Messages that were dropped or dead-lettered.");
  add("messages.failed.meter", Kind::kMeter, failed, "Messages that were dropped or dead-lettered.");
  add("inflightmessages.count", Kind::kGauge, rows - state.delivered_rows, "Rows that await a checkpoint.");
  add("replication.lag", Kind::kGauge, now.lag.count(),
      "Milliseconds that the oldest undelivered change has waited.");
  add_samples("replication.queue.time", Kind::kTimer, pipeline.queue.wait_us, 1e-6,
              "A batch's wait for room in the queue.");
  add_samples("transaction.row_count", Kind::kHistogram, pipeline.transaction_rows, 1,
              "Rows in a transaction.");
  add_samples("transaction.execution_time", Kind::kHistogram, pipeline.transaction_ms, 1,
              "Milliseconds from a transaction's first row to its last.");
  add_samples("message.publish.time", Kind::kTimer, pipeline.publish_us, 1e-6,
              "A checkpoint's wait for the destination.");
  add_samples("message.publish.age", Kind::kTimer, pipeline.age_ms, 1e-3,
              "The age of a checkpoint's last change.");
  add("message.publish.age.slo_violation", Kind::kCounter, pipeline.late_checkpoints.value(),
      "Checkpoints with an age above metrics_age_slo.");

  add("healthy", Kind::kGauge, now.is_good(), "1 while /healthcheck passes.");
  add("standby", Kind::kGauge, state.phase == PipelineMetrics::Phase::kStandby,
      "1 while another instance leads.");
  add("replication.bytes_behind", Kind::kGauge, seen.bytes_behind,
      "Bytes of binlog after the delivered position.");
  if (seen.until_purge) {
    add("replication.seconds_until_purge", Kind::kGauge, seen.until_purge->count(),
        "The least time until the server may purge the delivered position.");
  }
  add("replication.reconnects", Kind::kMeter, pipeline.reconnects.value(),
      "Attempts to get a lost stream back.");
  add("replication.queue.bytes", Kind::kGauge, pipeline.queue.bytes.value(),
      "Memory held by events in the queue.");
  add("transaction.spilled_bytes", Kind::kGauge, pipeline.spilled_bytes.value(),
      "Bytes of the open transaction on disk.");
  add("snapshot.tables_left", Kind::kGauge, state.snapshot.tables_left,
      "Tables that are queued for a snapshot.");
  add("snapshot.rows", Kind::kGauge, state.snapshot.rows, "Rows delivered from the table under way.");
  add("snapshot.expected_rows", Kind::kGauge, state.snapshot.expected_rows,
      "The server's estimate for that table.");
  return metrics;
}

Metrics Collector::metrics() const {
  Metrics metrics = counts();
  metrics.tables = pipeline_->tables();
  const std::lock_guard lock(mutex_);
  for (Metric& metric : metrics.all) {
    if (const auto meter = meters_.find(metric.name); meter != meters_.end())
      metric.rates = meter->second.rates;
  }
  return metrics;
}

std::deque<Collector::Moment> Collector::history() const {
  const std::lock_guard lock(mutex_);
  return history_;
}

void Collector::tick() {
  using Seconds = std::chrono::duration<double>;
  constexpr std::size_t kMoments = 300;
  constexpr double kWindowSeconds[] = {60, 300, 900};
  const Metrics metrics = counts();
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  const double seconds = Seconds(now - std::exchange(ticked_, now)).count();
  const double uptime = Seconds(now - started_).count();
  Moment& moment = history_.emplace_back();
  for (const Metric& metric : metrics.all) {
    if (metric.name == "replication.lag") moment.lag_seconds = metric.value / 1000;
    if (metric.kind != Metric::Kind::kMeter && metric.kind != Metric::Kind::kTimer) continue;
    Meter& meter = meters_[metric.name];
    const double rate = std::max(metric.value - std::exchange(meter.count, metric.value), 0.0) / seconds;
    meter.rates.mean = metric.value / uptime;
    for (std::size_t i = 0; i < std::size(kWindowSeconds); ++i) {
      // Until a window is full, its rate is the mean so far.
      const double weight = std::min(seconds / std::min(uptime, kWindowSeconds[i]), 1.0);
      meter.rates.recent[i] += weight * (rate - meter.rates.recent[i]);
    }
    if (metric.name == "row.meter") moment.rows_per_second = rate;
    if (metric.name == "messages.failed.meter" && rate > 0) last_refusal_ = now;
  }
  if (history_.size() > kMoments) history_.pop_front();
}

}  // namespace rowcast::monitor
