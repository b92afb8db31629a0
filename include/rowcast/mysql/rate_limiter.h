#pragma once
#include <algorithm>
#include <chrono>
#include <cstdint>

namespace rowcast {

// Throttles the reading of tables to a number of rows a second; 0 is no limit.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::size_t kMostChunkRows = 65536;

  explicit RateLimiter(std::uint64_t rows_per_second) : rows_per_second_(rows_per_second) {}

  [[nodiscard]] std::size_t chunk_rows() const {
    return rows_per_second_ == 0 ? kMostChunkRows
                                 : std::clamp<std::uint64_t>(rows_per_second_ / 5, 1, kMostChunkRows);
  }
  [[nodiscard]] Clock::time_point next_read() const { return next_read_; }
  void pause(Clock::duration time) { next_read_ = std::max(next_read_, Clock::now() + time); }
  void note_read(Clock::time_point asked, std::size_t rows) {
    if (rows_per_second_ != 0)
      next_read_ = asked + std::chrono::microseconds(rows * 1'000'000 / rows_per_second_);
  }

 private:
  std::uint64_t rows_per_second_;
  Clock::time_point next_read_;
};

}  // namespace rowcast
