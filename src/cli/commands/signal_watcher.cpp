#include "signal_watcher.h"

#include <pthread.h>

#include <cstdlib>

#include "rowcast/base/log.h"

namespace rowcast {
namespace {

// Docker kills a container 10 s after it has asked it to stop.
constexpr std::chrono::seconds kStopLimit(9);

}  // namespace

SignalWatcher::SignalWatcher(Controls& controls, std::function<void()> on_hangup)
    : controls_(controls), on_hangup_(std::move(on_hangup)) {
  sigemptyset(&signals_);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals_, signal);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  thread_ = std::thread([this] { watch(); });
}

SignalWatcher::~SignalWatcher() {
  finished_ = true;
  pthread_kill(thread_.native_handle(), SIGHUP);
  thread_.join();
}

// Leaving abruptly is as safe as a crash: the saved position is never ahead of the destination.
void SignalWatcher::watch() {
  int signal = 0;
  while (sigwait(&signals_, &signal) == 0 && signal == SIGHUP && !finished_) on_hangup_();
  controls_.stop = true;
  if (finished_) return;
  if (controls_.delivering) {
    if (finishes_in_time()) return;
    log::warn(
        "Stopping without a last checkpoint, because the destination or the server has not answered for "
        "{} s. Nothing is lost.",
        kStopLimit.count());
  }
  std::_Exit(EXIT_SUCCESS);
}

bool SignalWatcher::finishes_in_time() const {
  const auto deadline = std::chrono::steady_clock::now() + kStopLimit;
  while (!finished_ && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return finished_;
}

}  // namespace rowcast
