#include "transport.h"

#include <utility>

namespace rowcast::kafka {

Transport::Transport(Settings settings)
    : settings_(std::move(settings)),
      refusals_(settings_),
      limits_{settings_.batch_bytes, settings_.transaction_timeout, {}} {
  if (!settings_.transactional_id.empty()) exactly_once_.emplace(settings_, limits_, monitor_, session_);
  session_.emplace(settings_, limits_, refusals_, monitor_);
}

delivery::Transport::Traits Transport::traits() const {
  return {"Kafka", settings_.connection.at("bootstrap.servers"), kBytesPerMessage};
}

delivery::Transactions* Transport::transactions() { return exactly_once_ ? &*exactly_once_ : nullptr; }

// A message that is in flight may yet be stored, and a new session could not tell its repeat from a new one.
template <typename Step>
void Transport::wind_down_if_interrupted(const Step& step) {
  try {
    step();
  } catch (const Interrupted&) {
    session().wind_down();
    if (session().was_refused()) throw delivery::Reconnect();
    throw;
  }
}

void Transport::connect(delivery::Outcomes& outcomes, delivery::StallMonitor& stalls) {
  monitor_.attach(stalls);
  outcomes_ = &outcomes;
  if (!session_) session_.emplace(settings_, limits_, refusals_, monitor_);
  session().report_to(outcomes);
  if (exactly_once_) {
    exactly_once_->begin_session();
  } else {
    await_cluster(session().client());
  }
}

void Transport::open_route(const delivery::PendingMessage& message) {
  if (routes_.empty()) session().topics().refresh();
  routes_.resize(message.batch().routes.size());
  const std::string& name = message.route().topic;
  Topic& topic = session().topics().find(name);
  if (exactly_once_) exactly_once_->prepare_topic(name, topic);
  routes_[message.message().route] = {&topic, refusals_.size_limit(name)};
}

void Transport::send(delivery::PendingMessage& message) {
  wind_down_if_interrupted([&] {
    const Message& place = message.message();
    if (routes_.empty() || routes_[place.route].topic == nullptr) open_route(message);
    const OpenRoute& route = routes_[place.route];
    message.partition = route.topic->partition_of(place.partition_hash);
    if (message.batch().size_with_headers(place) > route.size_limit) {
      outcomes_->report(message, refusals_.rejection_of(message, RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE));
    } else {
      session().send(message, *route.topic);
    }
  });
}

void Transport::flush() {
  routes_.clear();
  wind_down_if_interrupted([this] { session().flush(); });
}

void Transport::poll() {
  wind_down_if_interrupted([this] {
    session().poll();
    if (exactly_once_) exactly_once_->poll();
  });
}

void Transport::disconnect() noexcept {
  routes_.clear();
  session_.reset();
}

}  // namespace rowcast::kafka
