#include "row_identity.h"

#include "rowcast/input/mixed_hash.h"

namespace rowcast::input {

std::uint64_t RowIdentity::of(const readers::UntypedChange& untyped, const MessageParser::Config& config) {
  const ParsedChange& head = untyped.head;
  std::uint64_t hash = head.time;
  for (const std::string_view part : untyped.origin.parts) hash = mixed(hash, part);
  if (untyped.origin.row_in_event)
    hash = mixed(mixed(hash, *untyped.origin.row_in_event), count_event(hash, untyped.origin));
  hash = mixed(hash, static_cast<std::uint64_t>(head.row.kind));
  for (const readers::UntypedColumn& column : untyped.columns) {
    if (config.transforms.action_of(head.table, column.name).is_hidden()) continue;
    for (const readers::UntypedValue* datum : {&column.before, &column.after})
      hash = mixed(hash + static_cast<std::uint64_t>(datum->kind), datum->text);
  }
  return hash;
}

// Rows that count from 0 again at one place are another event, unless the very same message has come again.
std::uint64_t RowIdentity::count_event(std::uint64_t place, const readers::Origin& origin) {
  const std::uint64_t row = origin.row_in_event.value_or(0);
  const bool is_same_message = row == last_row_ && !origin.sent_at.empty() && origin.sent_at == last_sent_at_;
  if (std::exchange(last_place_, place) != place) {
    events_ = 0;
  } else if (row <= last_row_ && !is_same_message) {
    ++events_;
  }
  last_row_ = row;
  last_sent_at_ = origin.sent_at;
  return events_;
}

}  // namespace rowcast::input
