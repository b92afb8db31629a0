#include "exactly_once.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "recovery.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::kafka {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestTransactionBytes = std::size_t{256} << 20;
// The slowest link is taken to carry this much, until a transaction has shown better.
constexpr std::size_t kSlowBytesPerSecond = std::size_t{256} << 10;
constexpr int kQuickQueryMs = 1'000;

std::vector<Partition> partitions_of(const std::string& name, const Topic& topic) {
  std::vector<Partition> partitions;
  for (std::int32_t number = 0; number < topic.partitions; ++number) partitions.push_back({name, number});
  return partitions;
}

}  // namespace

ExactlyOnce::ExactlyOnce(const Settings& settings, const Limits& limits, ClientMonitor& monitor,
                         std::optional<Session>& session)
    : settings_(settings),
      limits_(limits),
      monitor_(monitor),
      session_(session),
      checkpoints_(settings, monitor),
      transaction_bytes_(std::min<std::size_t>(settings.transaction_timeout / 1s, 60) * kSlowBytesPerSecond) {
}

void ExactlyOnce::begin_session() {
  if (!has_claimed_) checkpoints_.claim();
  has_claimed_ = true;
  unconfirmed_.clear();
  hanging_.reset();
  cleared_topics_.clear();
  // A newer instance must not be fenced.
  checkpoints_.confirm_claim(session().client());
  session().init_transactions();
  failpoint("kafka-after-fencing");
  recover();
  std::erase_if(suspect_topics_, [this](const std::string& name) {
    const std::vector<Partition> open =
        find_open_transactions(session().client(), partitions_of(name, session().topics().find(name)));
    cleared_topics_.insert(name);
    return abort_hanging_transactions(session(), open).empty();
  });
  has_begun_ = true;
}

// Learns how the last transaction ended, whether an earlier instance's or one whose answer we never got.
void ExactlyOnce::recover() {
  Recovery recovery(settings_, monitor_, session(), checkpoints_);
  // A newer instance's checkpoint must not be taken for ours.
  checkpoints_.confirm_claim(session().client());
  const std::optional<CheckpointTopic::Entry>& last = recovery.last_entry();
  if (recovery.resend_lost_records()) commit_entry({last.value().checkpoint, last.value().commit_id});
  last_commit_id_ = last ? last->commit_id : "";
  if (!has_begun_) first_checkpoint_ = last ? std::optional(last->checkpoint) : std::nullopt;
}

// Our next commit would publish the records of an aborted transaction whose marker was dropped.
void ExactlyOnce::prepare_topic(const std::string& name, const Topic& topic) {
  if (!cleared_topics_.insert(name).second) return;
  if (find_open_transactions(session().client(), partitions_of(name, topic)).empty()) return;
  suspect_topics_.insert(name);
  throw delivery::Reconnect();
}

// With nothing to send, this is the only way to hear of a newer instance or of a dropped marker.
void ExactlyOnce::poll() {
  if (session().transaction() || Clock::now() - polled_ < 2s) return;
  if (checkpoints_.try_confirm_claim(session().client(), kQuickQueryMs))
    confirm_markers(partitions_in(unconfirmed_), kQuickQueryMs);
  polled_ = Clock::now();
}

// An abort would have ended this session, so a stable offset past a record shows that its commit marker came.
// One that stays at a record of ours shows that the marker was dropped, which the next session mends.
void ExactlyOnce::confirm_markers(const std::vector<Partition>& partitions, int timeout_ms) {
  constexpr auto kMarkerPatience = 1500ms;
  std::optional<HangingRecord> hanging;
  for (const auto& [partition, stable] :
       try_watermarks(session().client(), partitions, Watermark::kStable, timeout_ms)) {
    OwnOffsets& offsets = unconfirmed_.at(partition);
    if (!offsets.contains(stable)) {
      offsets.remove_below(stable);
      if (offsets.ranges().empty()) unconfirmed_.erase(partition);
    } else if (hanging_ && hanging_->partition == partition && hanging_->offset == stable) {
      if (Clock::now() - hanging_->since > kMarkerPatience) {
        throw Interrupted(fmt::format("a commit has not reached partition {} of the topic {}",
                                      partition.number, partition.topic));
      }
      hanging = hanging_;
    } else if (!hanging) {
      hanging = {partition, stable, Clock::now()};
    }
  }
  if (hanging) hanging_ = hanging;
}

// An entry is written only once the one before it is known to be committed. An entry that is aborted
// without having hung is then sure to be of an aborted transaction.
void ExactlyOnce::await_markers() {
  // Another producer's open transaction holds confirmations up, and each entry repeats what is unconfirmed.
  constexpr std::size_t kMostRanges = 10'000;
  const auto has_too_many_ranges = [this] {
    std::size_t count = 0;
    for (const auto& entry : unconfirmed_) count += entry.second.ranges().size();
    return count > kMostRanges;
  };
  const Partition entries = checkpoints_.entry_partition();
  confirm_markers(partitions_in(unconfirmed_), kQuickQueryMs);
  session().client().persist([&](int timeout_ms) {
    if (unconfirmed_.contains(entries)) confirm_markers({entries}, timeout_ms);
    if (has_too_many_ranges()) confirm_markers(partitions_in(unconfirmed_), timeout_ms);
    return !unconfirmed_.contains(entries) && !has_too_many_ranges();
  });
}

void ExactlyOnce::commit(const std::string& checkpoint, std::uint64_t ticket) {
  await_markers();
  const std::optional<Session::OpenTransaction>& open = session().transaction();
  const std::size_t bytes = open ? open->bytes : 0;
  const Clock::time_point began = open ? open->began : Clock::now();
  commit_entry({checkpoint, checkpoints_.commit_id(ticket)});
  resize_transactions(bytes, Clock::now() - began);
}

void ExactlyOnce::commit_entry(CheckpointTopic::Entry entry) {
  entry.offsets = unconfirmed_;
  if (const auto& open = session().transaction()) add_offsets(open->offsets, entry.offsets);
  checkpoints_.write(session(), entry);
  session().drain();
  add_offsets(session().transaction().value().offsets, unconfirmed_);
  failpoint("kafka-before-commit");
  session().commit_transaction();
  failpoint("kafka-after-commit");
}

// Keeps transactions well inside their timeout, given the one that has just committed.
void ExactlyOnce::resize_transactions(std::size_t bytes, Clock::duration took) {
  if (took > limits_.transaction_timeout / 2) {
    transaction_bytes_ = std::max(transaction_bytes() / 2, delivery::kLargeBatchBytes);
  } else if (took < limits_.transaction_timeout / 8) {
    transaction_bytes_ = std::min(std::max(transaction_bytes(), 4 * bytes), kLargestTransactionBytes);
  }
}

bool ExactlyOnce::has_committed(std::uint64_t ticket) const {
  return last_commit_id_ == checkpoints_.commit_id(ticket);
}

void ExactlyOnce::abandon() noexcept {
  if (session_) session_->abandon_transaction();
}

}  // namespace rowcast::kafka
