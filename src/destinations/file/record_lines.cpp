#include "record_lines.h"

#include <algorithm>

namespace rowcast {

Buffer& RecordLines::of(MessageBatch& batch) {
  constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
  value_starts_.clear();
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
    value_starts_.push_back(records_.size());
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
  return records_;
}

void RecordLines::append_all(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) records_.append(part);
}

bool RecordLines::same_message(const Format& format, std::string_view line, std::string_view other) const {
  if (line == other) return true;
  if (value_starts_.empty()) return format.same_value(line, other);
  // Random keys have a fixed length, so both values start at the same place.
  const auto line_start = static_cast<std::size_t>(line.data() - records_.data());
  const std::size_t skipped = *std::ranges::upper_bound(value_starts_, line_start) - line_start;
  const auto value = [&](std::string_view record) {
    return record.substr(skipped, record.size() - skipped - 1);
  };
  return other.size() > skipped && format.same_value(value(line), value(other));
}

}  // namespace rowcast
