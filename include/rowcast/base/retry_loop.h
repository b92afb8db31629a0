#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <thread>
#include <utility>

namespace rowcast {

// Repeats an attempt after each transient failure, with pauses that double up to a limit.
class RetryLoop {
 public:
  using Pause = std::chrono::milliseconds;
  static constexpr Pause kFirstPause{50};
  static constexpr Pause kLongestPause{3200};

  explicit RetryLoop(Pause longest_pause = kLongestPause) : longest_pause_(longest_pause) {}

  // Returns what `attempt()` returns. When that throws one of the `Transient` types, it calls
  // `on_failure(const std::exception&, Pause)`, then `wait(Pause)`, and tries again. Either of them may throw
  // to give up, and a bare `throw;` in `on_failure` rethrows the failure. Other exceptions pass through.
  template <typename... Transient, typename Attempt, typename OnFailure, typename Wait>
  decltype(auto) run(const Attempt& attempt, const OnFailure& on_failure, const Wait& wait) {
    for (;;) {
      Pause pause{};
      try {
        return attempt();
      } catch (const std::exception& failure) {
        if (((dynamic_cast<const Transient*>(&failure) == nullptr) && ...)) throw;
        pause = count_failure();
        on_failure(failure, pause);
      }
      wait(pause);
    }
  }

  // Sleeps through each pause.
  template <typename... Transient, typename Attempt, typename OnFailure>
  decltype(auto) run(const Attempt& attempt, const OnFailure& on_failure) {
    return run<Transient...>(attempt, on_failure, [](Pause pause) { std::this_thread::sleep_for(pause); });
  }

  // A long attempt calls this when it makes progress, so that the next pause is short again.
  void reset() {
    failures_ = 0;
    next_pause_ = kFirstPause;
  }

  // Counts the failures since the last reset(). In `on_failure`, that includes the current one.
  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  Pause count_failure() {
    ++failures_;
    return std::exchange(next_pause_, std::min(2 * next_pause_, longest_pause_));
  }

  Pause longest_pause_;
  Pause next_pause_ = kFirstPause;
  std::uint64_t failures_ = 0;
};

}  // namespace rowcast
