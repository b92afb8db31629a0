#pragma once
#include <deque>

#include "health.h"
#include "metric.h"
#include "rowcast/base/ticker.h"
#include "rowcast/monitor/monitor.h"

namespace rowcast::monitor {

// Adds to the pipeline's metrics what takes time or the server to know: rates, lag and health. Any thread may
// ask.
class Collector {
 public:
  struct Moment {
    double rows_per_second = 0;
    double lag_seconds = 0;
  };

  Collector(const MonitorConfig& config, std::shared_ptr<const PipelineMetrics> pipeline);

  [[nodiscard]] const PipelineMetrics& pipeline() const { return *pipeline_; }
  [[nodiscard]] LagSample lag_sample() const { return probe_.lag_sample(); }
  [[nodiscard]] Health health() const;
  [[nodiscard]] Metrics metrics() const;
  // One for each second of the last five minutes, oldest first.
  [[nodiscard]] std::deque<Moment> history() const;

 private:
  struct Meter {
    double count = 0;
    Rates rates;
  };

  [[nodiscard]] Metrics counts() const;
  void tick();

  const MonitorConfig& config_;
  std::shared_ptr<const PipelineMetrics> pipeline_;
  SourceProbe probe_;
  Clock::time_point started_ = Clock::now();

  mutable std::mutex mutex_;
  Clock::time_point ticked_ = started_;
  std::optional<Clock::time_point> last_refusal_;
  std::map<std::string, Meter> meters_;
  std::deque<Moment> history_;

  Ticker ticker_;
};

}  // namespace rowcast::monitor
