#pragma once
#include <librdkafka/rdkafka.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "client_monitor.h"
#include "kafka_handle.h"
#include "kafka_settings.h"
#include "rowcast/delivery/transport.h"

namespace rowcast::kafka {

// This client is of no more use, but a new one may succeed.
class Interrupted : public delivery::Unavailable {
 public:
  explicit Interrupted(std::string_view cause)
      : Unavailable("Sending to Kafka was interrupted: {}.", cause) {}
};

// The cluster's ACLs do not allow it.
class Denied : public Error {
 public:
  using Error::Error;
};

// Throws Error if the code means that the account or the cluster will never do.
void throw_if_denied(rd_kafka_resp_err_t code, std::string_view subject);

// One librdkafka instance. Its waits are endless, except as the monitor decides.
class Client {
 public:
  // Gets the report on one batch of messages that went to the broker together.
  using DeliveryHandler = std::function<void(rd_kafka_event_t*)>;

  Client(rd_kafka_type_t type, const Properties& properties, ClientMonitor& monitor,
         DeliveryHandler on_delivery = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  [[nodiscard]] rd_kafka_t* handle() const { return handle_.get(); }
  [[nodiscard]] rd_kafka_topic_t* topic(const std::string& name);

  // Handles the events that have come, and lets the monitor have its say.
  void poll();
  // Sleeps until an event or a batch comes, or a short time has passed, and then polls.
  void wait();
  void discard_events();
  void throw_if_broken() const;

  // Repeats a request or a poll until `attempt` returns true. It gets ever longer timeouts, in milliseconds.
  void persist(const std::function<bool(int timeout_ms)>& attempt);

 private:
  ClientMonitor& monitor_;
  DeliveryHandler on_delivery_;
  Handle handle_;
  Queue events_;
  std::map<std::string, Owned<rd_kafka_topic_t, rd_kafka_topic_destroy>> topics_;
};

}  // namespace rowcast::kafka
