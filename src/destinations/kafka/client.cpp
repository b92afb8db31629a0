#include "client.h"

#include <algorithm>
#include <array>

#include "rowcast/base/error.h"

namespace rowcast::kafka {
namespace {

void wake_sender(rd_kafka_t* /*client*/, void* monitor) { static_cast<ClientMonitor*>(monitor)->wake(); }

}  // namespace

void throw_if_denied(rd_kafka_resp_err_t code, std::string_view subject) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      throw Denied("Kafka denies access to {}: {}. Grant the account that access in the cluster's ACLs.",
                   subject, rd_kafka_err2str(code));
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
      throw Error("Kafka refuses {}: {}. Choose another name.", subject, rd_kafka_err2str(code));
    default:
      return;
  }
}

Client::Client(rd_kafka_type_t type, const Properties& properties, ClientMonitor& monitor,
               DeliveryHandler on_delivery)
    : monitor_(monitor),
      on_delivery_(std::move(on_delivery)),
      handle_(open_handle(type, properties, RD_KAFKA_EVENT_ERROR | (on_delivery_ ? RD_KAFKA_EVENT_DR : 0))) {
  events_.reset(rd_kafka_queue_get_main(handle()));
  rd_kafka_queue_cb_event_enable(events_.get(), wake_sender, &monitor_);
}

Client::~Client() { rd_kafka_queue_cb_event_enable(events_.get(), nullptr, nullptr); }

rd_kafka_topic_t* Client::topic(const std::string& name) {
  auto& topic = topics_[name];
  if (!topic) topic.reset(rd_kafka_topic_new(handle(), name.c_str(), nullptr));
  if (!topic) {
    throw Error("The Kafka topic {} cannot be used: {}. Check its name and the kafka.* settings.", name,
                rd_kafka_err2str(rd_kafka_last_error()));
  }
  return topic.get();
}

void Client::poll() {
  while (const Event event{rd_kafka_queue_poll(events_.get(), 0)}) {
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) {
      on_delivery_(event.get());
    } else if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR) {
      monitor_.note_error(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
    }
  }
  monitor_.check();
}

void Client::wait() {
  monitor_.await_event();
  poll();
}

void Client::persist(const std::function<bool(int timeout_ms)>& attempt) {
  constexpr int kLongestTimeoutMs = 4'000;
  for (int timeout = 500, pause = 5; !attempt(timeout); timeout = std::min(2 * timeout, kLongestTimeoutMs)) {
    poll();
    throw_if_broken();
    monitor_.pause(std::chrono::milliseconds(pause));
    pause = std::min(2 * pause, 200);
  }
  monitor_.note_contact();
}

void Client::discard_events() {
  while (const Event event{rd_kafka_queue_poll(events_.get(), 0)}) {
  }
}

void Client::throw_if_broken() const {
  std::array<char, 512> reason{};
  const rd_kafka_resp_err_t code = rd_kafka_fatal_error(handle(), reason.data(), reason.size());
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  throw_if_denied(code, "idempotent or transactional writes");
  // librdkafka's own words blame a newer instance for both.
  if (code == RD_KAFKA_RESP_ERR__FENCED) throw Interrupted("the transaction timed out or was fenced");
  throw Interrupted(reason.data());
}

}  // namespace rowcast::kafka
