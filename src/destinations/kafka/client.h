#pragma once
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include "kafka_handle.h"
#include "kafka_settings.h"
#include "watch.h"

namespace rowcast::kafka {

// This client is of no more use, but a new one may succeed.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws Error if the code means that the account or the cluster will never do.
void throw_if_denied(rd_kafka_resp_err_t code, std::string_view subject);

// One librdkafka instance. Its waits are endless, except as the watch decides.
class Client {
 public:
  // Gets the report on one batch of messages that went to the broker together.
  using DeliveryHandler = std::function<void(rd_kafka_event_t*)>;

  Client(rd_kafka_type_t type, const Properties& properties, Watch& watch, DeliveryHandler on_delivery = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] rd_kafka_topic_t* topic(const std::string& name);

  // Handles the events that have come, and lets the watch have its say.
  void poll();
  // The same, after sleeping until an event or a parcel comes, or a short time has passed.
  void wait();
  void discard_events();
  void throw_if_broken() const;

  // Calls `attempt` with ever longer timeouts, in milliseconds, until it returns true.
  template <typename Attempt>
  void persist(Attempt attempt) {
    constexpr int kLongestTimeout = 4'000;
    for (int timeout = 500, pause = 10; !attempt(timeout); timeout = std::min(2 * timeout, kLongestTimeout)) {
      poll();
      throw_if_broken();
      watch_.pause(std::chrono::milliseconds(pause));
      pause = std::min(2 * pause, 200);
    }
    watch_.note_contact();
  }

 private:
  Watch& watch_;
  DeliveryHandler on_delivery_;
  Handle handle_;
  Queue events_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
};

}  // namespace rowcast::kafka
