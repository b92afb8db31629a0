#pragma once
#include <csignal>
#include <functional>
#include <thread>

#include "rowcast/pipeline/daemon.h"

namespace rowcast {

// Turns SIGTERM and SIGINT into a request to stop, and calls `on_hangup` for SIGHUP.
// Make it before any other thread, since they inherit which signals are blocked.
class SignalWatcher {
 public:
  explicit SignalWatcher(
      Controls& controls, std::function<void()> on_hangup = [] {});
  ~SignalWatcher();

 private:
  void watch();
  [[nodiscard]] bool finishes_in_time() const;

  Controls& controls_;
  std::function<void()> on_hangup_;
  sigset_t signals_{};
  std::atomic<bool> finished_ = false;
  std::thread thread_;
};

}  // namespace rowcast
