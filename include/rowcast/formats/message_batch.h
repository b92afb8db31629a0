#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/buffer.h"
#include "rowcast/schema/table.h"

namespace rowcast {

using Header = std::pair<std::string, std::string>;

// What the messages of one kind from one table share.
struct Route {
  std::string topic;
  TableName source;
  std::string type;  // This is the message's own type, such as "insert" or "table-alter".
  std::vector<std::string> key_columns;
  std::vector<Header> headers;
};

// Where one routed message lies in its batch: its key, then its value. Either is null if it is empty.
struct Message {
  std::size_t key_start = 0;
  std::size_t value_start = 0;
  std::size_t value_end = 0;
  std::uint32_t route = 0;             // An index into the batch's routes.
  std::int32_t partition_hash = 0;     // The partition is the magnitude of its remainder by the count.
  std::uint32_t header_bytes = 0;      // A header of its own, NAME=JSON, of this size follows the newline.
  std::optional<std::uint64_t> seqno;  // This is the number of its change in the stream, if it is known.
};

// Encoded messages in order. Each value is followed by a newline. Without routing, `bytes` is just those
// lines and the two lists stay empty.
struct MessageBatch {
  Buffer bytes;
  std::vector<Message> messages;
  std::vector<std::shared_ptr<const Route>> routes;
  bool is_snapshot = false;  // A snapshot's messages never share a batch with the stream's.
  bool starts_snapshot =
      false;  // A table's snapshot has started since the last batch, with or without a marker.

  // Ends a message whose value is the last of `bytes`. Without a route it is only a line.
  void finish(Message message, std::optional<Route> route) {
    message.value_end = bytes.size();
    bytes.append('\n');
    if (!route) return;
    message.route = static_cast<std::uint32_t>(routes.size());
    routes.push_back(std::make_shared<Route>(std::move(*route)));
    messages.push_back(message);
  }

  [[nodiscard]] std::string_view key(const Message& message) const {
    return {bytes.data() + message.key_start, message.value_start - message.key_start};
  }
  [[nodiscard]] std::pair<std::string_view, std::string_view> own_header(const Message& message) const {
    const std::string_view header(bytes.data() + message.value_end + 1, message.header_bytes);
    return {header.substr(0, header.find('=')), header.substr(header.find('=') + 1)};
  }
  [[nodiscard]] std::string_view value(const Message& message) const {
    return {bytes.data() + message.value_start, message.value_end - message.value_start};
  }
  [[nodiscard]] std::size_t size_with_headers(const Message& message) const {
    std::size_t size = message.value_end - message.key_start + message.header_bytes;
    for (const auto& [name, text] : routes[message.route]->headers) size += name.size() + text.size();
    return size;
  }
};

}  // namespace rowcast
