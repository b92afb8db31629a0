#pragma once
#include <chrono>
#include <cstdint>
#include <optional>

#include "rowcast/base/log.h"
#include "rowcast/base/retry_loop.h"
#include "rowcast/mysql/binlog_source.h"

namespace rowcast {

// Decides how long the daemon goes on trying to reach its source.
class Reconnection {
 public:
  // With 0 `retries` it never gives up.
  explicit Reconnection(std::uint64_t retries) : retries_(retries) {}

  // For the loop's `on_failure`. It logs the failure, or throws when it is time to give up.
  void note_failure(const std::exception& failure, RetryLoop::Pause pause) {
    if (dynamic_cast<const SourceBehind*>(&failure) != nullptr && !allows_catching_up()) throw;
    if (retries_ != 0 && loop.failures() > retries_) {
      throw Error("{} Gave up after {} retries; replication_reconnection_retries=0 tries for ever.",
                  failure.what(), retries_);
    }
    log::trouble("{} Trying again in {} ms.", failure.what(), pause.count());
  }

  void reset() {
    loop.reset();
    behind_since_.reset();
  }

  RetryLoop loop;

 private:
  // A promoted replica gets some time to apply what it has received.
  [[nodiscard]] bool allows_catching_up() {
    constexpr std::chrono::seconds kGrace(15);
    const auto now = std::chrono::steady_clock::now();
    if (!behind_since_) behind_since_ = now;
    return now - *behind_since_ < kGrace;
  }

  std::uint64_t retries_;
  std::optional<std::chrono::steady_clock::time_point> behind_since_;
};

}  // namespace rowcast
