#pragma once
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/outbox.h"

namespace rowcast::delivery {

// Unwinds the sender thread when the producer is destroyed.
class Closing : public std::exception {};

// Decides how long the sender thread goes on waiting for a broker, and tells the operator why nothing moves.
class StallMonitor {
 public:
  struct Subject {
    std::string broker;   // This is a name such as "Kafka".
    std::string address;  // It holds no password.
    // Tells when the oldest unfinished work began, if there is any.
    std::function<std::optional<Clock::time_point>()> waiting_since;
    // Gives sentences with the likely cause and its remedy.
    std::function<std::string()> explain;
  };

  StallMonitor(const DeliveryConfig& config, Outbox& outbox, Subject subject)
      : config_(config), outbox_(outbox), subject_(std::move(subject)) {}

  // Every wait calls this. Throws Closing, or Error once the user's timeout has passed.
  void check();
  // Sleeps, and checks meanwhile.
  void pause(std::chrono::milliseconds duration);
  // Sleeps until wake() is called, a batch or an outcome comes, or a tenth of a second has passed.
  void await_event() { outbox_.sleep(std::chrono::milliseconds(100)); }
  // Any thread may call this.
  void wake() { outbox_.wake(); }

  static constexpr std::chrono::seconds kWarningInterval{60};

 private:
  const DeliveryConfig& config_;
  Outbox& outbox_;
  Subject subject_;
  std::optional<Clock::time_point> warned_at_;
};

}  // namespace rowcast::delivery
