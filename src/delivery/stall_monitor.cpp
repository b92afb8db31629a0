#include "rowcast/delivery/stall_monitor.h"

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast::delivery {

void StallMonitor::check() {
  using namespace std::chrono_literals;
  constexpr auto kFirstWarning = 5s;
  if (outbox_.closed()) throw Closing();
  const Clock::time_point now = Clock::now();
  const Clock::duration waited = now - subject_.waiting_since().value_or(now);
  if (config_.ack_timeout > 0ms && waited > config_.ack_timeout) {
    throw Error("{} at {} has not acknowledged within {}={}. {} Without that option, rowcast waits.",
                subject_.broker, subject_.address, config_.ack_timeout_option, config_.ack_timeout.count(),
                subject_.explain());
  }
  if (waited >= kFirstWarning && (!warned_at_ || now - *warned_at_ >= kWarningInterval)) {
    log::trouble("Waiting for {} at {} for {} s; nothing is dropped. {}", subject_.broker, subject_.address,
                 waited / 1s, subject_.explain());
    warned_at_ = now;
  } else if (warned_at_ && waited < 1s) {
    log::info("{} is keeping up again.", subject_.broker);
    warned_at_.reset();
  }
}

void StallMonitor::pause(std::chrono::milliseconds duration) {
  for (const auto end = Clock::now() + duration; Clock::now() < end;) {
    outbox_.sleep(std::min(std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now()),
                           std::chrono::milliseconds(1000)));
    check();
  }
}

}  // namespace rowcast::delivery
