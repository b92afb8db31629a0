#pragma once
#include <librdkafka/rdkafka.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/delivery/stall_monitor.h"

namespace rowcast::kafka {

using delivery::Clock;

// Adds what a producer's librdkafka clients report to the monitoring of stalls: the last error, and a login
// that will never work.
class ClientMonitor {
 public:
  // This must come before any wait.
  void attach(delivery::StallMonitor& stalls) { stalls_ = &stalls; }

  // A broker has answered, so the settings are good and any later trouble may pass.
  void note_contact() { has_contact_ = true; }
  void note_error(rd_kafka_resp_err_t code, std::string_view text);
  // Gives the sentences that explain the present wait, where no error does.
  void note_cause(std::string sentences);
  [[nodiscard]] std::string explain_stall() const;

  // Every wait calls this. It throws as StallMonitor::check() does, and also when it is plain that the
  // settings will never get us in.
  void check();
  void pause(std::chrono::milliseconds duration);
  void await_event() { stalls_.load()->await_event(); }
  // Any thread may call this, even before attach().
  void wake();

 private:
  struct Note {
    std::string text;
    Clock::time_point time;
  };

  std::atomic<delivery::StallMonitor*> stalls_ = nullptr;
  bool has_contact_ = false;
  std::optional<Note> failed_login_;
  std::optional<Note> last_cause_;
};

}  // namespace rowcast::kafka
