#pragma once
#include "checkpoint/coordinator.h"
#include "rowcast/base/log.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/replicator/metrics.h"

namespace rowcast {

// Logs progress while the stream is busy with old changes.
class CatchUpLog {
 public:
  explicit CatchUpLog(const PipelineMetrics& metrics) : metrics_(metrics) {}

  void note(const Coordinates& at, SourceLoad load) {
    const bool source_is_idle = load == SourceLoad::kIdle;
    using namespace std::chrono_literals;
    const auto now = PipelineMetrics::Clock::now();
    if (!source_is_idle && now - since_ < kInterval) return;
    const auto age = std::chrono::floor<std::chrono::seconds>(
        std::chrono::system_clock::now().time_since_epoch() - metrics_.event_time.value() * 1s);
    const bool is_behind = !source_is_idle && metrics_.event_time.value() > 0 && age >= kInterval;
    if (is_behind) {
      log::info("Catching up: at {}, {} behind, {} rows/s.", at.text(), duration_text(age),
                (metrics_.rows.value() - rows_) * 1000 / ((now - since_) / 1ms));
    } else if (was_behind_) {
      log::info("Caught up at {}.", at.text());
    }
    was_behind_ = is_behind;
    since_ = now;
    rows_ = metrics_.rows.value();
  }

 private:
  static constexpr std::chrono::seconds kInterval{5};

  const PipelineMetrics& metrics_;
  PipelineMetrics::Clock::time_point since_ = PipelineMetrics::Clock::now();
  std::uint64_t rows_ = metrics_.rows.value();
  bool was_behind_ = false;
};

}  // namespace rowcast
