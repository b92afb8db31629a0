#include "ack_watchdog.h"

#include <algorithm>
#include <cstdlib>

#include "rowcast/base/log.h"

namespace rowcast {
namespace {

PipelineMetrics::Clock::time_point waiting_since(const PipelineMetrics& metrics, const Controls& controls) {
  const auto now = PipelineMetrics::Clock::now();
  const PipelineMetrics::State state = metrics.state();
  const auto lost_since = controls.delivering ? now : state.failing_since.value_or(now);
  return std::min({lost_since, metrics.producer_call.since(), metrics.acknowledgement.since()});
}

}  // namespace

AckWatchdog::AckWatchdog(std::chrono::milliseconds timeout, std::string destination,
                         const PipelineMetrics& metrics, const Controls& controls) {
  if (timeout.count() == 0) return;
  ticker_.emplace(std::chrono::milliseconds(100), [timeout, name = std::move(destination), &metrics,
                                                   &controls] {
    // A broker's sender knows the cause, so it gets time to report first.
    constexpr std::chrono::seconds kGrace(2);
    if (PipelineMetrics::Clock::now() - waiting_since(metrics, controls) < timeout + kGrace) return;
    log::write(
        log::Level::kError,
        fmt::format("The destination, {}, has not acknowledged within producer_ack_timeout={} ms. Nothing is "
                    "lost: start rowcast again once it takes changes.",
                    name, timeout.count()));
    // Leaving abruptly is as safe as a crash, since the saved position is never ahead of the destination.
    std::_Exit(EXIT_FAILURE);
  });
}

}  // namespace rowcast
