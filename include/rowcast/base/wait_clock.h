#pragma once
#include <atomic>
#include <chrono>

namespace rowcast {

// Lets any thread see how long one thread has been waiting for something.
class WaitClock {
 public:
  using Clock = std::chrono::steady_clock;

  // The wait lasts as long as this object.
  class Wait {
   public:
    explicit Wait(WaitClock& clock) : clock_(clock) { clock_.since_ = Clock::now(); }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() { clock_.since_ = Clock::time_point::max(); }

   private:
    WaitClock& clock_;
  };

  // It lies in the far future while there is no wait.
  [[nodiscard]] Clock::time_point since() const { return since_; }

 private:
  std::atomic<Clock::time_point> since_ = Clock::time_point::max();
};

}  // namespace rowcast
