#include "repeat_filter.h"

#include "rowcast/input/mixed_hash.h"

namespace rowcast {

bool RepeatFilter::is_new_row(const ParsedChange& change, const InputMessage& message) {
  auto last = last_change_.find(message.stream);
  if (last == last_change_.end()) last = last_change_.emplace(message.stream, 0).first;
  last->second = change.identity ? change.identity() : 0;
  if (change.identity) return keyless_.is_new(message.stream, change.table, last->second);
  unidentified_.insert(change.table);
  return true;
}

// If the very same message comes again, later changes may have moved its row on.
bool RepeatFilter::is_new_snapshot_row(const ParsedChange& change, const InputMessage& message) {
  return change.time == 0 ||
         keyless_.is_new(message.stream, change.table, mixed(0, message.value.value_or("")));
}

// Two TRUNCATEs within a second have equal messages, so one is known by its time and the change before it.
bool RepeatFilter::is_new_truncation(const ParsedChange& change, const InputMessage& message) {
  const auto is_new = [&](std::uint64_t identity) {
    return keyless_.is_new(message.stream, change.table, identity);
  };
  const std::uint64_t time = mixed(0, static_cast<std::uint64_t>(change.time_us));
  std::uint64_t& last = last_change_[std::string(message.stream)];
  const bool is_placed = last != 0 && !unidentified_.contains(change.table);
  if (last != 0) last = mixed(last, time);
  if (is_placed && !is_new(last)) return false;
  if (is_new(time) && change.time_us > 0) {
    keyless_.forget_rows(change.table);
    return true;
  }
  // It may be a repeat all the same. The changes after it must then be applied again.
  keyless_.on_emptied(change.table);
  (void)is_new(time);
  return true;
}

}  // namespace rowcast
