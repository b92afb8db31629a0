#include "repeat_filter.h"

#include <utility>

#include "rowcast/input/mixed_hash.h"

namespace rowcast {

RepeatFilter::Stream& RepeatFilter::stream_of(const InputMessage& message) {
  const auto found = streams_.find(message.stream);
  return found != streams_.end()
             ? found->second
             : streams_[std::string(message.stream)] = {.name = std::string(message.stream)};
}

bool RepeatFilter::is_new_row(const ParsedChange& change, const InputMessage& message) {
  Stream& stream = stream_of(message);
  stream.last_change = change.identity ? change.identity() : 0;
  stream.is_repeating = false;
  if (!change.identity) {
    unidentified_.insert(change.table);
    return true;
  }
  if (keyless_.is_new(message.stream, change.table, stream.last_change)) {
    stream.doubtful.clear();
    return true;
  }
  const bool has_doubts = !stream.doubtful.empty();
  assume_repeats(stream);
  stream.is_repeating = !has_doubts || !keyless_.is_new(message.stream, change.table, stream.last_change);
  return !stream.is_repeating;
}

void RepeatFilter::keep_last_row(const TableName& table, const InputMessage& message) {
  if (const std::uint64_t identity = stream_of(message).last_change; identity != 0)
    keyless_.is_new(message.stream, table, identity);
}

// If the very same message comes again, later changes may have moved its row on.
bool RepeatFilter::is_new_snapshot_row(const ParsedChange& change, const InputMessage& message) {
  assume_repeats(stream_of(message));
  return change.time == 0 ||
         keyless_.is_new(message.stream, change.table, mixed(0, message.value.value_or("")));
}

// Two TRUNCATEs within a second have equal messages, so one is known by its time and the change before it.
bool RepeatFilter::is_new_truncation(const ParsedChange& change, const InputMessage& message) {
  Stream& stream = stream_of(message);
  const std::uint64_t time = mixed(0, static_cast<std::uint64_t>(change.time_us));
  if (stream.last_change != 0) {
    stream.last_change = mixed(stream.last_change, time);
    if (!keyless_.is_new(message.stream, change.table, stream.last_change) && stream.doubtful.empty() &&
        !unidentified_.contains(change.table))
      return false;
  }
  keyless_.forget_rows(change.table);
  if (!keyless_.is_new(message.stream, change.table, time) || change.time_us == 0)
    stream.doubtful[change.table] = time;
  return true;
}

void RepeatFilter::assume_repeats(Stream& stream) {
  for (const auto& [table, time] : std::exchange(stream.doubtful, {})) {
    keyless_.on_emptied(table);
    (void)keyless_.is_new(stream.name, table, time);
  }
}

void RepeatFilter::settle_doubts() {
  for (auto& entry : streams_) assume_repeats(entry.second);
}

}  // namespace rowcast
