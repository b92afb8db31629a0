#include "record_lines.h"

#include <utility>

#include "rowcast/formats/json_syntax.h"

namespace rowcast {

Buffer& RecordLines::of(MessageBatch& batch) {
  constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
  if (batch.messages.empty()) return batch.bytes;
  records_.reset(kKeptBytes);
  for (const Message& message : batch.messages) {
    // A topic needs no escapes, and neither does the one kind of key that is not JSON: a bare UUID.
    const std::string_view key = batch.key(message);
    const std::string_view value = batch.value(message);
    const Route& route = *batch.routes[message.route];
    const std::string_view quote = key.empty() || key.starts_with('{') || key.starts_with('[') ? "" : "\"";
    append_all({R"({"topic":")", route.topic, R"(","key":)", quote, key.empty() ? "null" : key, quote,
                R"(,"value":)"});
    records_.append(value.empty() ? "null" : value);
    std::string_view joint = R"(,"headers":{")";
    if (message.header_bytes > 0) {
      const auto header = batch.own_header(message);
      append_all({std::exchange(joint, ",\""), header.first, "\":", header.second});
    }
    for (const Header& header : route.headers)
      append_all({std::exchange(joint, ",\""), header.first, "\":\"", header.second, "\""});
    records_.append(message.header_bytes > 0 || !route.headers.empty() ? "}}\n" : "}\n");
  }
  batch_bytes_ = std::max<std::size_t>(write_bytes_ * batch.bytes.size() / records_.size(), 1);
  return records_;
}

void RecordLines::append_all(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) records_.append(part);
}

std::string_view RecordLines::value_in(std::string_view line) {
  JsonMembers members;
  if (!line.starts_with(R"({"topic":")") || !split_json_object(line, members)) return line;
  return find_member(members, "value");
}

}  // namespace rowcast
