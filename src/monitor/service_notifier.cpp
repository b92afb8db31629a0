#include "service_notifier.h"

#include <fmt/format.h>
#include <systemd/sd-daemon.h>

#include "health.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/base/text.h"

namespace rowcast::monitor {
namespace {

using namespace std::chrono_literals;

std::string status_line(const PipelineMetrics& pipeline, const PipelineMetrics::State& state) {
  std::string line(phase_name(state.phase));
  if (state.source)
    line += fmt::format(" at {}, {} rows delivered", state.delivered.at.text(), state.delivered_rows);
  if (state.snapshot.tables_left > 0) line += ", copying " + state.snapshot.table.quoted();
  if (const auto stall = stall_of(pipeline, state); stall > kLongestStall)
    line += ", stalled for " + duration_text(std::chrono::floor<std::chrono::seconds>(stall));
  return printable(line);
}

}  // namespace

ServiceNotifier::ServiceNotifier(const PipelineMetrics& pipeline) : pipeline_(pipeline) {
  if (sd_notify(0, "STATUS=starting") <= 0) return;
  if (std::uint64_t microseconds = 0; sd_watchdog_enabled(0, &microseconds) > 0)
    patience_.emplace(microseconds);
  ticker_.emplace(200ms, [this] { tick(); });
}

ServiceNotifier::~ServiceNotifier() {
  ticker_.reset();
  sd_notify(0, "STOPPING=1");
}

void ServiceNotifier::tick() {
  const PipelineMetrics::State state = pipeline_.state();
  const Clock::time_point now = Clock::now();
  std::string message;
  if (state.phase != PipelineMetrics::Phase::kStarting && !std::exchange(is_ready_, true))
    message += "READY=1\n";
  // A restart cannot bring a lost source back, so waiting for one is no stall.
  const bool is_alive =
      patience_ && (state.phase == PipelineMetrics::Phase::kReconnecting ||
                    stall_of(pipeline_, state) < std::min<Clock::duration>(*patience_, kLongestStall));
  if (is_alive && now >= next_feed_) {
    message += "WATCHDOG=1\n";
    next_feed_ = now + *patience_ / 4;
  }
  if (std::string status = status_line(pipeline_, state);
      status != status_ && (now >= next_status_ || !message.empty())) {
    message += "STATUS=" + status + '\n';
    status_ = std::move(status);
    next_status_ = now + 1s;
  }
  if (!message.empty()) sd_notify(0, message.c_str());
}

}  // namespace rowcast::monitor
