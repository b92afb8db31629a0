#include "produce.h"

#include <algorithm>
#include <tuple>

#include "client.h"
#include "rowcast/delivery/pending_batch.h"

namespace rowcast::kafka {
namespace {

Headers headers_of(const rd_kafka_message_t& staged) {
  const auto& pending = *static_cast<const delivery::PendingMessage*>(staged._private);
  const Message& message = pending.message();
  const std::vector<Header>& shared = pending.route().headers;
  if (shared.empty() && message.header_bytes == 0) return nullptr;
  Headers headers(rd_kafka_headers_new(shared.size() + 1));
  const auto add = [&](const auto& header) {
    rd_kafka_header_add(headers.get(), header.first.data(), std::ssize(header.first), header.second.data(),
                        std::ssize(header.second));
  };
  if (message.header_bytes > 0) add(pending.batch().own_header(message));
  std::ranges::for_each(shared, add);
  return headers;
}

}  // namespace

// The call that takes many messages at once takes no headers.
void produce(rd_kafka_topic_t* topic, rd_kafka_t* client, std::vector<rd_kafka_message_t>& messages) {
  if (std::ranges::none_of(messages, [&](const auto& message) { return headers_of(message) != nullptr; })) {
    rd_kafka_produce_batch(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_PARTITION, messages.data(),
                           static_cast<int>(messages.size()));
    return;
  }
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  for (rd_kafka_message_t& message : messages) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
      Headers headers = headers_of(message);
      code = rd_kafka_producev(client, RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, message.partition,
                               RD_KAFKA_VTYPE_KEY, message.key, message.key_len, RD_KAFKA_VTYPE_VALUE,
                               message.payload, message.len, RD_KAFKA_VTYPE_OPAQUE, message._private,
                               RD_KAFKA_VTYPE_HEADERS, headers.get(), RD_KAFKA_VTYPE_END);
      // The client owns the headers of a message that it has taken.
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) std::ignore = headers.release();
    }
    message.err = code;
  }
}

}  // namespace rowcast::kafka
