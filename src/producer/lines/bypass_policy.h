#pragma once
#include <algorithm>
#include <chrono>
#include <cstddef>

namespace rowcast {

// When to write past the page cache: in a backlog, and while the disk is about as fast as the cache would be.
class BypassPolicy {
 public:
  using Clock = std::chrono::steady_clock;

  // Counts a batch that is about to be written.
  [[nodiscard]] bool admits(std::size_t bytes, Clock::time_point now) {
    const Seconds lead_left = std::max<Seconds>(lead_ - (now - last_batch_), Seconds::zero());
    lead_ = std::min(lead_left + time_for(bytes, kBacklogBytesPerSecond), kMostLead);
    last_batch_ = now;
    return lead_ >= kLeastLead && now >= next_try_;
  }

  void note_write(std::size_t bytes, Clock::time_point began, Clock::time_point ended) {
    slack_ = std::min<Seconds>(slack_ + time_for(bytes, kDiskBytesPerSecond) - (ended - began), kMostSlack);
    if (slack_ >= Seconds::zero()) return;
    slack_ = kFirstSlack;
    next_try_ = ended + kPauseAfterSlowDisk;
  }

 private:
  using Seconds = std::chrono::duration<double>;

  static constexpr double kBacklogBytesPerSecond = 100e6;
  static constexpr Seconds kLeastLead{0.08};
  static constexpr Seconds kMostLead{0.3};
  static constexpr double kDiskBytesPerSecond = 700e6;
  // A slow disk is found out soon, and a fast one earns some pauses.
  static constexpr Seconds kFirstSlack{0.08};
  static constexpr Seconds kMostSlack{0.3};
  static constexpr std::chrono::minutes kPauseAfterSlowDisk{10};

  static Seconds time_for(std::size_t bytes, double per_second) {
    return Seconds(static_cast<double>(bytes) / per_second);
  }

  Seconds lead_{};  // How far the batches are ahead of a backlog's least rate.
  Clock::time_point last_batch_;
  Seconds slack_ = kFirstSlack;  // How far the disk may still fall behind its least rate.
  Clock::time_point next_try_;
};

}  // namespace rowcast
