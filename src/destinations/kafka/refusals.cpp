#include "refusals.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowcast::kafka {
namespace {

// The most that a record batch adds to its only message.
constexpr std::size_t kFramingBytes = 100;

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

bool is_record_refusal(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR_INVALID_RECORD || code == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP ||
         code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION;
}

std::size_t Refusals::size_limit(const std::string& topic) const {
  const std::size_t limit = std::max(settings_.message_bytes, kFramingBytes) - kFramingBytes;
  const auto known = known_limits_.find(topic);
  if (known == known_limits_.end() || known->second.expires < delivery::Clock::now()) return limit;
  return std::min(limit, known->second.bytes);
}

// Each refusal by the broker costs a new client, so a run of large rows is judged by the first. The limit may
// be raised, hence the expiry; and it applies after compression, when a larger message may still fit.
void Refusals::note_too_large(const delivery::PendingMessage& message) {
  if (settings_.compressed) return;
  known_limits_[message.route().topic] = {message.batch().size_with_headers(message.message()) - 1,
                                          delivery::Clock::now() + std::chrono::seconds(10)};
}

delivery::Rejection Refusals::rejection_of(const delivery::PendingMessage& message,
                                           rd_kafka_resp_err_t code) const {
  delivery::Rejection rejection{is_size_refusal(code), rd_kafka_err2str(code), exception_name(code),
                                "Check the topic's settings and ACLs."};
  if (!rejection.is_too_large) return rejection;
  const bool local =
      message.batch().size_with_headers(message.message()) + kFramingBytes > settings_.message_bytes;
  rejection.remedy = fmt::format(
      "Raise {}the topic's max.message.bytes (the broker's message.max.bytes), or leave the large column out "
      "with exclude_columns.",
      local ? fmt::format("kafka.max.request.size from {}, and if need be ", settings_.message_bytes) : "");
  return rejection;
}

}  // namespace rowcast::kafka
