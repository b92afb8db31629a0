#include "health.h"

#include <fmt/format.h>

namespace rowcast::monitor {
namespace {

using namespace std::chrono_literals;

// Longer than the probe takes from one look to the end of the next.
constexpr auto kLeastLag = 2500ms;
constexpr auto kLongestSilence = 15s;
constexpr auto kLongestReconnect = 5s;

std::string source_fault(const PipelineMetrics& pipeline, const PipelineMetrics::State& state,
                         const LagSample& lag_sample) {
  const Clock::time_point now = Clock::now();
  if (!state.source) {
    if (stall_of(pipeline, state) <= kLongestStall) return "";
    return fmt::format("The stream has not begun after {} s. Check the source and the destination.",
                       (now - state.phase_since) / 1s);
  }
  const std::string address = state.source->endpoint().address();
  if (now - std::max(lag_sample.answered, pipeline.last_batch.load()) > kLongestSilence) {
    return fmt::format(
        "{} has not answered for {} s. {}", address, (now - lag_sample.answered) / 1s,
        lag_sample.failure.empty() ? "Check the server, the network and the account." : lag_sample.failure);
  }
  const bool is_turning = stall_of(pipeline, state) < kLongestReconnect;
  if (!pipeline.stream_is_sound && now - state.stream_lost > kLongestReconnect &&
      (is_turning || state.phase == PipelineMetrics::Phase::kReconnecting)) {
    return fmt::format("The stream from {} has been lost for {} s. Check the server and the network.",
                       address, (now - state.stream_lost) / 1s);
  }
  const auto silence = now - std::max({pipeline.last_batch.load(), state.phase_since,
                                       lag_sample.in_step.value_or(state.phase_since)});
  if (silence > kLongestStall && is_turning) {
    return fmt::format("{} has changes, and has sent none for {} s. Check the network.", address,
                       silence / 1s);
  }
  return "";
}

}  // namespace

Clock::duration stall_of(const PipelineMetrics& pipeline, const PipelineMetrics::State& state) {
  if (state.phase == PipelineMetrics::Phase::kStandby) return 0s;
  const Clock::time_point turned = pipeline.last_turn;
  return Clock::now() -
         std::min({turned, state.awaited_since.value_or(turned), state.failing_since.value_or(turned)});
}

Health judge(const PipelineMetrics& pipeline, const PipelineMetrics::State& state,
             const LagSample& lag_sample) {
  Health health{.source_fault = source_fault(pipeline, state, lag_sample)};
  if (const auto stall = stall_of(pipeline, state); stall > kLongestStall && health.source_fault.empty()) {
    health.destination_fault = fmt::format(
        "Delivery has stood still for {} s. Check the destination, and the disk or server of the state.",
        stall / 1s);
  }
  const Clock::time_point now = Clock::now();
  // A stall may begin before the probe has learnt the age of anything.
  const auto since = lag_sample.waiting_since ? lag_sample.waiting_since : lag_sample.first_asked;
  const auto last_good = lag_sample.waiting_since ? lag_sample.in_step : lag_sample.first_asked;
  if (since && (!last_good || now - *last_good > kLeastLag))
    health.lag = std::chrono::floor<std::chrono::milliseconds>(now - *since);
  return health;
}

std::string_view phase_name(PipelineMetrics::Phase phase) {
  constexpr std::string_view kNames[] = {"starting", "standing by", "streaming", "reconnecting"};
  return kNames[static_cast<int>(phase)];
}

}  // namespace rowcast::monitor
