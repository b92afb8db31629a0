#include "session.h"

#include <fmt/format.h>

#include "produce.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::kafka {
namespace {

using State = Slot::State;

// librdkafka copies the key into a record of its own, and then key and value into a request.
std::size_t weight_of(std::size_t key_bytes, std::size_t value_bytes) {
  constexpr std::size_t kRecordBytes = 224;
  return kRecordBytes + 2 * key_bytes + value_bytes;
}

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

std::size_t window_bytes(const Settings& settings) {
  return std::min(settings.delivery.memory_bytes / 4, std::size_t{8} << 20);
}

Session::Session(const Settings& settings, Limits& limits, Refusals& refusals, Watch& watch)
    : settings_(settings),
      limits_(limits),
      refusals_(refusals),
      transactional_(!settings.transactional_id.empty()),
      client_(RD_KAFKA_PRODUCER, producer_properties(settings, limits), watch,
              [this](rd_kafka_event_t* report) { on_delivery(report); }),
      topics_(client_, settings) {}

const Session::Destination& Session::destination(const Parcel& parcel, const Message& message) {
  Destination& known = destinations_[message.route];
  if (known.topic == nullptr) {
    const std::string& name = parcel.batch.routes[message.route]->topic;
    known = {&topics_.find(name), refusals_.size_limit(name)};
  }
  return known;
}

bool Session::send(Parcel& parcel) {
  throw_if_ended();
  while (unreported_ > window_bytes(settings_)) wait();
  topics_.refresh();
  destinations_.assign(parcel.batch.routes.size(), {});
  for (; parcel.next_slot < parcel.slots.size(); ++parcel.next_slot) {
    Slot& slot = parcel.slots[parcel.next_slot];
    if (slot.state != State::kUnsent) continue;
    const Message& message = parcel.batch.messages[parcel.next_slot];
    const Destination& to = destination(parcel, message);
    if (parcel.batch.size_with_headers(message) > to.size_limit)
      slot.refusal = RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    if (slot.refusal != 0) break;
    stage(parcel, *to.topic);
  }
  submit();
  return parcel.next_slot == parcel.slots.size();
}

void Session::stage(Parcel& parcel, Topic& topic) {
  const Message& message = parcel.batch.messages[parcel.next_slot];
  Slot& slot = parcel.slots[parcel.next_slot];
  slot.partition = topic.partition_of(message.partition_hash);
  if (&topic != staged_topic_) submit();
  staged_topic_ = &topic;
  char* const bytes = parcel.batch.bytes.data();
  staged_.push_back(
      {.partition = slot.partition,
       .payload = message.value_end > message.value_start ? bytes + message.value_start : nullptr,
       .len = message.value_end - message.value_start,
       .key = message.value_start > message.key_start ? bytes + message.key_start : nullptr,
       .key_len = message.value_start - message.key_start,
       ._private = &slot});
}

void Session::submit() {
  while (!staged_.empty()) {
    if (transactional_) begin_transaction();
    produce(staged_topic_->handle, client().handle(), staged_);
    std::erase_if(staged_, [this](const rd_kafka_message_t& message) {
      if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) return false;
      static_cast<Slot*>(message._private)->state = State::kSent;
      unreported_ += weight_of(message.key_len, message.len);
      return true;
    });
    if (staged_.empty()) return;
    const rd_kafka_resp_err_t code = staged_.front().err;
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
      throw_if_denied(code, fmt::format("the topic {}", rd_kafka_topic_name(staged_topic_->handle)));
      throw Interrupted(rd_kafka_err2str(code));
    }
    wait();
  }
}

void Session::on_delivery(rd_kafka_event_t* report) {
  const rd_kafka_resp_err_t code = rd_kafka_event_error(report);
  std::vector<Slot*> failed;
  std::vector<Slot*> keyless;
  std::size_t failed_bytes = 0;
  while (const rd_kafka_message_t* message = rd_kafka_event_message_next(report)) {
    unreported_ -= weight_of(message->key_len, message->len);
    auto* const slot = static_cast<Slot*>(message->_private);
    if (slot == nullptr) continue;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
      failed.push_back(slot);
      if (message->key_len == 0) keyless.push_back(slot);
      failed_bytes += message->key_len + message->len;
    } else if (is_confirmed(*message)) {
      slot->state = State::kAcknowledged;
      --slot->parcel->unsettled;
    } else if (!failure_) {
      failure_ = "the broker took a batch without confirming the one before it";
    }
  }
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  if (!failure_) failure_ = rd_kafka_err2str(code);
  // A compacted topic refuses a whole batch for a message without a key.
  if (code == RD_KAFKA_RESP_ERR_INVALID_RECORD && !keyless.empty()) failed = keyless;
  if (is_refusal(code)) on_refusal(code, failed, failed_bytes);
}

void Session::on_refusal(rd_kafka_resp_err_t code, const std::vector<Slot*>& slots, std::size_t bytes) {
  if (slots.empty()) {
    throw Error("Kafka refuses the checkpoint: {}. Check the settings and ACLs of the topic {}.",
                rd_kafka_err2str(code), ledger_topic(settings_.transactional_id));
  }
  refused_ = true;
  if (is_size_refusal(code) && slots.size() > 1) {
    // The limit is on the batch. Halving it ends with batches that fit, or with the culprit on its own.
    limits_.batch_bytes = std::max<std::size_t>(std::min(limits_.batch_bytes, bytes / 2), 1);
    log::info("Kafka refused a batch of {} bytes as too large; sending batches of up to {}.", bytes,
              limits_.batch_bytes);
    return;
  }
  for (Slot* slot : slots) slot->refusal = static_cast<std::int16_t>(code);
  if (is_size_refusal(code)) {
    const Parcel& parcel = *slots.front()->parcel;
    const Message& message = parcel.batch.messages[slots.front() - parcel.slots.data()];
    refusals_.note_too_large(parcel.batch.routes[message.route]->topic,
                             parcel.batch.size_with_headers(message));
  }
}

void Session::throw_if_ended() const {
  client_.throw_if_broken();
  if (failure_) throw Interrupted(*failure_);
}

void Session::wait() {
  throw_if_ended();
  client_.wait();
  throw_if_ended();
}

void Session::drain() {
  submit();
  // This cuts linger.ms short. It cannot end early, since we are the ones who read the reports.
  if (unreported_ > 0) rd_kafka_flush(client_.handle(), 1);
  while (unreported_ > 0) wait();
  throw_if_ended();
}

void Session::settle() {
  // What is in flight in a transaction is void anyway.
  const int purged = RD_KAFKA_PURGE_F_QUEUE | (transactional_ ? RD_KAFKA_PURGE_F_INFLIGHT : 0);
  while (unreported_ > 0) {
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
    refused_ = true;
  } else if (rd_kafka_error_is_retriable(outcome) != 0) {
    return false;
  }
  throw Interrupted(rd_kafka_error_string(outcome));
}

void Session::init_transactions() {
  client_.persist(
      [&](int timeout_ms) { return succeeded(rd_kafka_init_transactions(client_.handle(), timeout_ms)); });
}

void Session::begin_transaction() {
  if (in_transaction_) return;
  if (!succeeded(rd_kafka_begin_transaction(client_.handle())))
    throw Interrupted("a transaction could not begin");
  in_transaction_ = true;
  transaction_began_ = Clock::now();
}

void Session::commit(Ledger& ledger, const Parcel& seal) {
  (void)topics_.find(ledger.topic());
  begin_transaction();
  const std::string& checkpoint = seal.checkpoint.value();
  rd_kafka_resp_err_t code = ledger.write(client_, checkpoint, seal.ticket);
  for (; code == RD_KAFKA_RESP_ERR__QUEUE_FULL; code = ledger.write(client_, checkpoint, seal.ticket)) wait();
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) throw Interrupted(rd_kafka_err2str(code));
  unreported_ += weight_of(Ledger::kCheckpointKey.size(), checkpoint.size());
  drain();
  failpoint("kafka-before-commit");
  client_.persist(
      [&](int timeout_ms) { return succeeded(rd_kafka_commit_transaction(client_.handle(), timeout_ms)); });
  in_transaction_ = false;
  failpoint("kafka-after-commit");
}

void Session::abandon_transaction() {
  constexpr auto kPatience = std::chrono::seconds(1);
  if (!in_transaction_) return;
  // The abort waits for every delivery report to be read.
  rd_kafka_purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  client_.discard_events();
  rd_kafka_error_destroy(
      rd_kafka_abort_transaction(client_.handle(), kPatience / std::chrono::milliseconds(1)));
}

}  // namespace rowcast::kafka
