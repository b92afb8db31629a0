#pragma once
#include <librdkafka/rdkafka.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kafka_settings.h"
#include "rowcast/delivery/stall_monitor.h"

namespace rowcast::kafka {

using delivery::Clock;
using delivery::Outbox;
using delivery::Parcel;
using delivery::Slot;

// Adds what librdkafka reports to the monitoring of stalls: the last error, and a login that will never work.
class Watch {
 public:
  // `waiting_since` says when the oldest unfinished work began, if there is any.
  Watch(const Settings& settings, Outbox& outbox,
        std::function<std::optional<Clock::time_point>()> waiting_since)
      : settings_(settings),
        outbox_(outbox),
        stalls_(settings.delivery, outbox,
                {"Kafka", settings.connection.at("bootstrap.servers"), std::move(waiting_since),
                 [this] { return last_error(); }}) {}

  [[nodiscard]] Outbox& outbox() { return outbox_; }

  // A broker has answered, so the settings are good and any later trouble may pass.
  void note_contact() { contacted_ = true; }
  void note_error(rd_kafka_resp_err_t code, std::string_view text);
  // Every wait calls this. Throws Closing, or Error when the user's timeout has passed or it is plain that
  // the settings will never get us in.
  void check();
  void pause(std::chrono::milliseconds duration);

 private:
  struct Rejection {
    std::string message;
    Clock::time_point time;
  };

  [[nodiscard]] std::string remedy(rd_kafka_resp_err_t code) const;
  [[nodiscard]] std::string last_error() const;

  const Settings& settings_;
  Outbox& outbox_;
  delivery::StallMonitor stalls_;
  bool contacted_ = false;
  std::optional<Rejection> rejection_;
  std::string last_error_;
  Clock::time_point last_error_at_;
};

}  // namespace rowcast::kafka
