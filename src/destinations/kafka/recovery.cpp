#include "recovery.h"

#include <chrono>
#include <utility>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast::kafka {
namespace {

// Polls until each partition's watermark has reached its goal, or the time is up. Returns those that lag.
std::vector<Partition> await_watermarks(Client& client, Watermarks goals, Watermark kind) {
  // Another rowcast on the same topic commits about once a second.
  constexpr std::chrono::milliseconds kPatience(1'500);
  const Clock::time_point deadline = Clock::now() + kPatience;
  client.persist([&](int /*timeout_ms*/) {
    const Watermarks reached = watermarks(client, partitions_in(goals), kind);
    std::erase_if(goals, [&](const auto& goal) { return reached.at(goal.first) >= goal.second; });
    return goals.empty() || Clock::now() > deadline;
  });
  return partitions_in(goals);
}

Error hanging_transaction(const Partition& partition, std::int64_t offset) {
  return Error(
      "Kafka has left a transaction hanging at offset {0} of partition {1} of the topic {2}, and rowcast "
      "cannot "
      "end it. Run `kafka-transactions.sh --bootstrap-server BROKER abort --topic {2} --partition {1} "
      "--start-offset {0}`, and start rowcast again. It then sends again what that abort hides.",
      offset, partition.number, partition.topic);
}

Record copy_of(const rd_kafka_message_t& message) {
  Record record{.timestamp_ms = std::max<std::int64_t>(rd_kafka_message_timestamp(&message, nullptr), 0)};
  if (message.key != nullptr) record.key.emplace(static_cast<const char*>(message.key), message.key_len);
  if (message.payload != nullptr)
    record.value.emplace(static_cast<const char*>(message.payload), message.len);
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    record.headers.reset(rd_kafka_headers_copy(headers));
  return record;
}

}  // namespace

std::vector<Partition> find_open_transactions(Client& client, const std::vector<Partition>& partitions) {
  Watermarks ends = watermarks(client, partitions, Watermark::kHigh);
  std::erase_if(ends, [](const auto& end) { return end.second == 0; });
  return await_watermarks(client, std::move(ends), Watermark::kStable);
}

std::vector<Partition> abort_hanging_transactions(Session& session, std::vector<Partition> partitions) {
  // The new marker can be dropped too, but only by yet another loss of the leader.
  constexpr int kAttempts = 3;
  Watermarks first_fillers;
  for (int attempt = 0; attempt < kAttempts && !partitions.empty(); ++attempt) {
    for (const Partition& partition : partitions) session.send(partition, {.key = kFillerKey});
    session.drain();
    Watermarks after_markers;
    for (const auto& [partition, offsets] : session.transaction().value().offsets) {
      first_fillers.try_emplace(partition, offsets.last());
      after_markers[partition] = offsets.last() + 2;
    }
    session.abort_transaction();
    await_watermarks(session.client(), after_markers, Watermark::kHigh);
    const Watermarks stable = watermarks(session.client(), partitions, Watermark::kStable);
    std::erase_if(partitions,
                  [&](const Partition& each) { return stable.at(each) > first_fillers.at(each); });
  }
  return partitions;
}

Recovery::Recovery(const Settings& settings, ClientMonitor& monitor, Session& session,
                   CheckpointTopic& checkpoints)
    : settings_(settings),
      monitor_(monitor),
      session_(session),
      entry_partition_(checkpoints.entry_partition()),
      committed_(settings, monitor, Isolation::kCommitted),
      last_(checkpoints.read_last(committed_)),
      unverified_(last_.entry ? last_.entry->offsets : OffsetsByPartition()) {}

bool Recovery::resend_lost_records() {
  forget_deleted_records();
  const Watermarks stable = watermarks(committed_.client(), partitions_in(unverified_), Watermark::kStable);
  const bool has_dropped_marker = last_.is_in_doubt || !find_own_hanging(stable).empty();
  if (has_dropped_marker) require_reading();
  end_transactions();
  try {
    // A commit marker publishes all earlier records of the producer, so the last record speaks for the rest.
    forget_visible_records(last_records());
  } catch (const Denied& denial) {
    if (has_dropped_marker) throw;
    log::warn("{} Without the right to read it, rowcast cannot check that a broker's crash has lost nothing.",
              denial.what());
    return false;
  }
  forget_visible_records(whole_ranges());
  const std::size_t resent = resend();
  if (resent > 0)
    log::warn("Kafka had dropped the marker of a transaction. Sending {} of its messages again.", resent);
  return resent > 0 || last_.is_in_doubt;
}

// A topic may have been deleted or made anew since the commit.
void Recovery::forget_deleted_records() {
  std::map<std::string, std::int32_t> counts;
  std::erase_if(unverified_, [&](const auto& entry) {
    const auto [count, is_new] = counts.try_emplace(entry.first.topic);
    if (is_new) count->second = count_partitions(committed_.client(), entry.first.topic);
    return entry.first.number >= count->second;
  });
  const Watermarks ends = watermarks(committed_.client(), partitions_in(unverified_), Watermark::kHigh);
  std::erase_if(unverified_, [&](const auto& entry) { return ends.at(entry.first) <= entry.second.last(); });
}

std::vector<Partition> Recovery::find_own_hanging(const Watermarks& stable) const {
  std::vector<Partition> hanging;
  for (const auto& [partition, offsets] : unverified_) {
    if (offsets.contains(stable.at(partition))) hanging.push_back(partition);
  }
  return hanging;
}

// Nothing may be aborted that could not be sent again.
void Recovery::require_reading() {
  try {
    RangeReader(settings_, monitor_, Isolation::kUncommitted)
        .read(last_records(), [](const Partition& /*partition*/, const rd_kafka_message_t& /*record*/) {});
  } catch (const Denied& denial) {
    throw Error(
        "Kafka has dropped the marker of a transaction, and rowcast needs the right to read its messages, to "
        "send them again. {}",
        denial.what());
  }
}

// Returns once no transaction is open at or before the records to verify.
void Recovery::end_transactions() {
  if (last_.is_hanging && !abort_hanging_transactions(session_, {entry_partition_}).empty()) {
    throw hanging_transaction(
        entry_partition_,
        watermarks(session_.client(), {entry_partition_}, Watermark::kStable).at(entry_partition_));
  }
  Watermarks aborted_at;
  session_.client().persist([&](int /*timeout_ms*/) {
    Watermarks stable = watermarks(committed_.client(), partitions_in(unverified_), Watermark::kStable);
    const std::vector<Partition> hanging = find_own_hanging(stable);
    for (const Partition& partition : hanging) {
      // The producer id has expired and been replaced, so our markers no longer count.
      if (!aborted_at.try_emplace(partition, stable.at(partition)).second)
        throw hanging_transaction(partition, stable.at(partition));
    }
    abort_hanging_transactions(session_, hanging);
    std::erase_if(stable, [&](const auto& each) { return each.second > unverified_.at(each.first).last(); });
    if (stable.empty() || !hanging.empty()) return stable.empty();
    const auto& [partition, offset] = *stable.begin();
    monitor_.note_cause(fmt::format(
        "Another producer's transaction is open at offset {} of partition {} of the topic {}. If it hangs, "
        "abort it with kafka-transactions.sh.",
        offset, partition.number, partition.topic));
    return false;
  });
}

void Recovery::forget_visible_records(const std::map<Partition, OffsetRange>& ranges) {
  Watermarks last_visible;
  committed_.read(ranges, [&](const Partition& partition, const rd_kafka_message_t& record) {
    if (unverified_.at(partition).contains(record.offset)) last_visible[partition] = record.offset;
  });
  for (const auto& [partition, offset] : last_visible) unverified_.at(partition).remove_below(offset + 1);
  std::erase_if(unverified_, [](const auto& entry) { return entry.second.ranges().empty(); });
}

std::map<Partition, OffsetRange> Recovery::last_records() const {
  std::map<Partition, OffsetRange> ranges;
  for (const auto& [partition, offsets] : unverified_) ranges[partition] = {offsets.last(), offsets.last()};
  return ranges;
}

std::map<Partition, OffsetRange> Recovery::whole_ranges() const {
  std::map<Partition, OffsetRange> ranges;
  for (const auto& [partition, offsets] : unverified_) ranges[partition] = {offsets.first(), offsets.last()};
  return ranges;
}

// A record that is in the log but was not visible is aborted. One that retention or compaction has removed
// is not found here either, and stays away.
std::size_t Recovery::resend() {
  if (unverified_.empty()) return 0;
  // The copies of an earlier attempt may hang there, and must not be committed with these.
  abort_hanging_transactions(session_, find_open_transactions(session_.client(), partitions_in(unverified_)));
  std::size_t count = 0;
  RangeReader(settings_, monitor_, Isolation::kUncommitted)
      .read(whole_ranges(), [&](const Partition& partition, const rd_kafka_message_t& record) {
        if (!unverified_.at(partition).contains(record.offset)) return;
        session_.send(partition, copy_of(record));
        ++count;
      });
  session_.drain();
  return count;
}

}  // namespace rowcast::kafka
