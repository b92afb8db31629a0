#include "session.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "produce.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/delivery/sender.h"

namespace rowcast::kafka {
namespace {

using delivery::PendingMessage;

// librdkafka reports a failed batch as delivered once a later one succeeds, trusting the broker to reject a
// gap in the sequence. A broker that does not know the producer, yet or any more, accepts the gap.
bool is_confirmed(const rd_kafka_message_t& message) { return rd_kafka_message_broker_id(&message) >= 0; }

Properties producer_properties(const Settings& settings, const Limits& limits) {
  Properties properties = settings.connection;
  properties.insert(settings.producer.begin(), settings.producer.end());
  // Sizes, memory and timeouts are enforced on our side. The checkpoint must fit whatever the user's limit.
  properties.insert(
      {{"batch.size", std::to_string(limits.batch_bytes)},
       {"message.max.bytes", std::to_string(std::max<std::size_t>(settings.message_bytes, 8 << 20))},
       {"message.timeout.ms", "0"},
       {"queue.buffering.max.kbytes", "2147483647"}});
  if (!settings.transactional_id.empty()) {
    properties["transactional.id"] = settings.transactional_id;
    properties["transaction.timeout.ms"] = std::to_string(limits.transaction_timeout.count());
  }
  return properties;
}

}  // namespace

Session::Session(const Settings& settings, Limits& limits, Refusals& refusals, ClientMonitor& monitor)
    : settings_(settings),
      limits_(limits),
      refusals_(refusals),
      is_transactional_(!settings.transactional_id.empty()),
      client_(RD_KAFKA_PRODUCER, producer_properties(settings, limits), monitor,
              [this](rd_kafka_event_t* report) { on_delivery(report); }),
      topics_(client_, settings) {}

void Session::send(PendingMessage& message, Topic& topic) {
  const bool is_suspect = limits_.suspects.contains(&message);
  if (is_suspect || &topic != staged_topic_) flush();
  if (is_suspect) drain();
  staged_topic_ = &topic;
  const Message& place = message.message();
  char* const bytes = message.owner->batch.bytes.data();
  staged_.push_back({.partition = message.partition,
                     .payload = place.value_end > place.value_start ? bytes + place.value_start : nullptr,
                     .len = place.value_end - place.value_start,
                     .key = place.value_start > place.key_start ? bytes + place.key_start : nullptr,
                     .key_len = place.value_start - place.key_start,
                     ._private = &message});
  if (!is_suspect) return;
  limits_.suspects.erase(&message);
  flush();
  drain();
}

void Session::flush() {
  while (!staged_.empty()) {
    throw_if_ended();
    add_to_transaction(*staged_topic_);
    produce(staged_topic_->handle, client_.handle(), staged_);
    std::erase_if(staged_, [this](const rd_kafka_message_t& message) {
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return false;
      note_sent(message.key_len + message.len);
      return true;
    });
    if (!staged_.empty()) wait_for_room(staged_.front().err, *staged_topic_);
  }
}

void Session::send(const Partition& partition, Record record) {
  const Topic& topic = topics_.find(partition.topic);
  while (unreported_bytes_ > delivery::Sender::in_flight_bytes(settings_.delivery)) wait();
  add_to_transaction(topic);
  const std::string_view key = record.key.value_or(std::string_view());
  const std::string_view value = record.value.value_or(std::string_view());
  if (!record.headers) record.headers.reset(rd_kafka_headers_new(0));
  for (;;) {
    const rd_kafka_resp_err_t code = rd_kafka_producev(
        client_.handle(), RD_KAFKA_VTYPE_RKT, topic.handle, RD_KAFKA_VTYPE_PARTITION, partition.number,
        RD_KAFKA_VTYPE_MSGFLAGS, RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, key.data(), key.size(),
        RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_TIMESTAMP, record.timestamp_ms,
        RD_KAFKA_VTYPE_HEADERS, record.headers.get(), RD_KAFKA_VTYPE_END);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    wait_for_room(code, topic);
  }
  // The client owns the headers of a message that it has taken.
  std::ignore = record.headers.release();
  note_sent(key.size() + value.size());
}

void Session::note_sent(std::size_t bytes) {
  unreported_bytes_ += kBytesPerMessage + bytes;
  if (transaction_) transaction_->bytes += bytes;
}

// Throws unless the client turned a message down only because its queue is full.
void Session::wait_for_room(rd_kafka_resp_err_t code, const Topic& topic) {
  if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) return wait();
  throw_if_denied(code, fmt::format("the topic {}", rd_kafka_topic_name(topic.handle)));
  throw_if_transaction_denied();
  throw Interrupted(rd_kafka_err2str(code));
}

void Session::on_delivery(rd_kafka_event_t* report) {
  const rd_kafka_resp_err_t code = rd_kafka_event_error(report);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    on_stored(report);
  } else {
    on_failure(report, code);
  }
}

// All messages of a report belong to one partition.
void Session::on_stored(rd_kafka_event_t* report) {
  OwnOffsets* offsets = nullptr;
  stored_.clear();
  while (const rd_kafka_message_t* message = rd_kafka_event_message_next(report)) {
    unreported_bytes_ -= kBytesPerMessage + message->key_len + message->len;
    if (!is_confirmed(*message) || (transaction_ && message->offset < 0)) {
      if (!failure_) failure_ = "the broker took a batch without confirming the one before it";
      continue;
    }
    if (message->_private != nullptr) stored_.push_back(static_cast<PendingMessage*>(message->_private));
    if (!transaction_) continue;
    if (offsets == nullptr)
      offsets = &transaction_->offsets[{rd_kafka_topic_name(message->rkt), message->partition}];
    offsets->add({message->offset, message->offset});
  }
  if (!stored_.empty()) outcomes_->report_stored(stored_);
}

void Session::on_failure(rd_kafka_event_t* report, rd_kafka_resp_err_t code) {
  std::vector<PendingMessage*> culprits;
  std::size_t bytes = 0;
  std::string_view topic;
  while (const rd_kafka_message_t* message = rd_kafka_event_message_next(report)) {
    unreported_bytes_ -= kBytesPerMessage + message->key_len + message->len;
    bytes += message->key_len + message->len;
    topic = rd_kafka_topic_name(message->rkt);
    // The broker has named other records of the batch as the bad ones, so this one is sent again.
    if (message->err == RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD) continue;
    culprits.push_back(static_cast<PendingMessage*>(message->_private));
  }
  if (!failure_) failure_ = rd_kafka_err2str(code);
  if (!is_refusal(code) || culprits.empty()) return;
  was_refused_ = true;
  if (is_size_refusal(code) && culprits.size() > 1) {
    // The limit is on the batch. Halving it ends with batches that fit, or with the culprit on its own.
    limits_.batch_bytes = std::max<std::size_t>(std::min(limits_.batch_bytes, bytes / 2), 1);
    log::info("Kafka refused a batch of {} bytes as too large; sending batches of up to {}.", bytes,
              limits_.batch_bytes);
    return;
  }
  // Neither the broker nor librdkafka always tells which record it was.
  if (is_record_refusal(code) && culprits.size() > 1 && culprits.front() != nullptr) {
    limits_.suspects.insert(culprits.begin(), culprits.end());
    return;
  }
  for (PendingMessage* message : culprits) {
    if (message == nullptr) {
      throw Error(
          "Kafka refuses a record that exactly_once needs: {}. Check the settings and ACLs of the topic {}.",
          rd_kafka_err2str(code), topic);
    }
    if (is_size_refusal(code)) refusals_.note_too_large(*message);
    outcomes_->report(*message, refusals_.rejection_of(*message, code));
  }
}

void Session::throw_if_ended() const {
  client_.throw_if_broken();
  if (!failure_) return;
  throw_if_transaction_denied();
  throw Interrupted(*failure_);
}

// When the coordinator will not add a topic to the transaction, its messages are only reported as purged. An
// attempt to begin another transaction changes nothing, and fails with the true cause.
void Session::throw_if_transaction_denied() const {
  if (!transaction_ || was_refused_) return;
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(rd_kafka_begin_transaction(client_.handle()));
  if (!error) return;
  throw_if_denied(rd_kafka_error_code(error.get()),
                  fmt::format("the topic {}", fmt::join(transaction_->topics, " or ")));
}

void Session::poll() {
  client_.poll();
  throw_if_ended();
}

void Session::wait() {
  throw_if_ended();
  client_.wait();
  throw_if_ended();
}

// The call cannot end early, since we are the ones who read the reports.
void Session::expedite() {
  if (unreported_bytes_ > 0) rd_kafka_flush(client_.handle(), 1);
}

void Session::drain() {
  expedite();
  while (unreported_bytes_ > 0) wait();
  throw_if_ended();
}

void Session::wind_down() {
  // What is in flight in a transaction is void anyway.
  const int purged = RD_KAFKA_PURGE_F_QUEUE | (is_transactional_ ? RD_KAFKA_PURGE_F_INFLIGHT : 0);
  while (unreported_bytes_ > 0) {
    rd_kafka_purge(client_.handle(), purged);
    client_.wait();
  }
}

bool Session::succeeded(rd_kafka_error_t* outcome) {
  const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(outcome);
  if (!error) return true;
  const rd_kafka_resp_err_t code = rd_kafka_error_code(outcome);
  throw_if_denied(code, "the transactional id " + settings_.transactional_id);
  if (code == RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT) {
    if (limits_.transaction_timeout <= kShortestTransaction) {
      throw Error(
          "The broker's transaction.max.timeout.ms is below {}, the least that librdkafka takes. Raise it.",
          kShortestTransaction.count());
    }
    limits_.transaction_timeout = std::max(limits_.transaction_timeout / 2, kShortestTransaction);
    throw delivery::Reconnect();
  }
  if (rd_kafka_error_is_retriable(outcome) != 0) return false;
  throw Interrupted(rd_kafka_error_string(outcome));
}

void Session::init_transactions() {
  client_.persist(
      [&](int timeout_ms) { return succeeded(rd_kafka_init_transactions(client_.handle(), timeout_ms)); });
}

void Session::add_to_transaction(const Topic& topic) {
  if (!is_transactional_) return;
  if (!transaction_) {
    if (!succeeded(rd_kafka_begin_transaction(client_.handle())))
      throw Interrupted("a transaction could not begin");
    transaction_ = OpenTransaction();
  }
  transaction_->topics.insert(rd_kafka_topic_name(topic.handle));
}

void Session::commit_transaction() {
  client_.persist(
      [&](int timeout_ms) { return succeeded(rd_kafka_commit_transaction(client_.handle(), timeout_ms)); });
  transaction_.reset();
}

void Session::abort_transaction() {
  client_.persist(
      [&](int timeout_ms) { return succeeded(rd_kafka_abort_transaction(client_.handle(), timeout_ms)); });
  transaction_.reset();
}

void Session::abandon_transaction() {
  constexpr int kPatienceMs = 1'000;
  if (!transaction_) return;
  // The abort waits for every delivery report to be read.
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  client_.discard_events();
  rd_kafka_error_destroy(rd_kafka_abort_transaction(client_.handle(), kPatienceMs));
}

}  // namespace rowcast::kafka
