#include "refusals.h"

#include <algorithm>

#include "rowcast/base/log.h"

namespace rowcast::kafka {
namespace {

// The most that a record batch adds to its only message.
constexpr std::size_t kFramingBytes = 100;

rd_kafka_resp_err_t code_of(const Parcel& parcel, std::size_t index) {
  return static_cast<rd_kafka_resp_err_t>(parcel.slots[index].refusal);
}

// A dead letter gives the reason as the Java client's exception, which Maxwell's consumers expect.
const char* exception_name(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
      return "RecordTooLargeException";
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "RecordBatchTooLargeException";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return "InvalidRecordException";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
      return "InvalidTimestampException";
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return "PolicyViolationException";
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return "TopicAuthorizationException";
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
      return "InvalidTopicException";
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
      return "UnsupportedCompressionTypeException";
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
      return "UnsupportedForMessageFormatException";
    default:
      return nullptr;
  }
}

}  // namespace

bool is_refusal(rd_kafka_resp_err_t code) { return exception_name(code) != nullptr; }

bool is_size_refusal(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE;
}

std::size_t Refusals::size_limit(const std::string& topic) const {
  const std::size_t limit = std::max(settings_.message_bytes, kFramingBytes) - kFramingBytes;
  const auto known = known_limits_.find(topic);
  if (known == known_limits_.end() || known->second.expires < Clock::now()) return limit;
  return std::min(limit, known->second.bytes);
}

// Each refusal by the broker costs a new client, so a run of large rows is judged by the first. The limit may
// be raised, hence the expiry; and it applies after compression, when a larger message may still fit.
void Refusals::note_too_large(const std::string& topic, std::size_t bytes) {
  if (!settings_.compressed) known_limits_[topic] = {bytes - 1, Clock::now() + std::chrono::seconds(10)};
}

bool Refusals::tolerates(const Parcel& parcel, std::size_t index) const {
  return ignore_errors_ || (dead_letters_ && !parcel.dead_letter && is_size_refusal(code_of(parcel, index)));
}

std::string Refusals::describe(const Parcel& parcel, std::size_t index) {
  constexpr std::size_t kLongestKey = 500;
  const Message& message = parcel.batch.messages[index];
  const Route& route = *parcel.batch.routes[message.route];
  const rd_kafka_resp_err_t code = code_of(parcel, index);
  return fmt::format("The {} for {}.{} with the key {} ({} bytes) {} the Kafka topic {}{}",
                     parcel.dead_letter ? "dead letter" : route.type + " message", route.source.database,
                     route.source.table, parcel.batch.key(message).substr(0, kLongestKey),
                     message.value_end - message.key_start,
                     is_size_refusal(code) ? "is too large for" : "was refused by", route.topic,
                     is_size_refusal(code) ? "" : fmt::format(": {}", rd_kafka_err2str(code)));
}

std::string Refusals::remedy(const Parcel& parcel, std::size_t index) const {
  if (!is_size_refusal(code_of(parcel, index))) {
    return "Check the topic's settings and ACLs, or set ignore_producer_error=true to drop such messages.";
  }
  const Message& message = parcel.batch.messages[index];
  const bool local = parcel.batch.size_with_headers(message) + kFramingBytes > settings_.message_bytes;
  return fmt::format(
      "Raise {}the topic's max.message.bytes (the broker's message.max.bytes), or leave the large column out "
      "with exclude_columns. To go on without such messages, set dead_letter_topic or "
      "ignore_producer_error=true.",
      local ? fmt::format("kafka.max.request.size from {}, and if need be ", settings_.message_bytes) : "");
}

std::optional<Parcel> Refusals::give_up(const Parcel& parcel, std::size_t index) {
  if (!parcel.dead_letter) on_given_up_();
  log::show_trouble("Kafka has refused a message. The log names it and the cause.");
  if (!dead_letters_ || parcel.dead_letter) {
    log::warn("{}. It is dropped, as ignore_producer_error asks.", describe(parcel, index));
    return std::nullopt;
  }
  log::warn("{}. A stub goes to the dead-letter topic instead.", describe(parcel, index));
  const Message& message = parcel.batch.messages[index];
  Parcel stub;
  stub.dead_letter = true;
  stub.accepted = parcel.accepted;
  format_.encode_dead_letter(*parcel.batch.routes[message.route],
                             format_.dead_letter_key(parcel.batch, message),
                             exception_name(code_of(parcel, index)), stub.batch);
  return stub;
}

}  // namespace rowcast::kafka
