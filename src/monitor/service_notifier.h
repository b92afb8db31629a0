#pragma once
#include <optional>

#include "rowcast/base/ticker.h"
#include "rowcast/replicator/metrics.h"

namespace rowcast::monitor {

// Tells systemd when the daemon is ready and where it stands, and feeds its watchdog while there is progress.
class ServiceNotifier {
 public:
  explicit ServiceNotifier(const PipelineMetrics& pipeline);
  ~ServiceNotifier();

 private:
  void tick();

  const PipelineMetrics& pipeline_;
  bool is_ready_ = false;
  std::string status_;
  PipelineMetrics::Clock::time_point next_status_;
  PipelineMetrics::Clock::time_point next_feed_;
  std::optional<std::chrono::microseconds> patience_;
  std::optional<Ticker> ticker_;
};

}  // namespace rowcast::monitor
