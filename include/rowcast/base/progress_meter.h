#pragma once
#include <chrono>
#include <cstdint>
#include <string>

namespace rowcast {

// Shows on stderr how far a long job has come: a bar on a terminal, and a log line now and then elsewhere.
class ProgressMeter {
 public:
  explicit ProgressMeter(std::string subject, std::uint64_t rows_before = 0);
  ProgressMeter(const ProgressMeter&) = delete;
  ProgressMeter& operator=(const ProgressMeter&) = delete;
  ~ProgressMeter();

  // `expected` is an estimate, or 0 if there is none. It may be called as often as is handy.
  void show(std::uint64_t rows, std::uint64_t expected);

 private:
  using Clock = std::chrono::steady_clock;

  std::string subject_;
  std::uint64_t rows_before_;
  bool on_terminal_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
};

// Returns text such as "45 s", "12 min" or "3 h 20 min".
std::string duration_text(std::chrono::seconds duration);

}  // namespace rowcast
