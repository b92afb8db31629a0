#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "checkpoint_topic.h"
#include "offsets.h"
#include "rowcast/delivery/transport.h"
#include "session.h"

namespace rowcast::kafka {

// Commits messages together with a checkpoint, and sees to it that each commit reaches consumers once.
class ExactlyOnce final : public delivery::Transactions {
 public:
  // `session` is the transport's present one. All must outlive it.
  ExactlyOnce(const Settings& settings, const Limits& limits, ClientMonitor& monitor,
              std::optional<Session>& session);

  // Fences earlier sessions and instances, and finishes what they left undone.
  void begin_session();
  // Comes before the session's first message to a topic. Throws Reconnect if a transaction may hang there.
  void prepare_topic(const std::string& name, const Topic& topic);
  void poll();

  void commit(const std::string& checkpoint, std::uint64_t ticket) override;
  [[nodiscard]] bool has_committed(std::uint64_t ticket) const override;
  void abandon() noexcept override;
  [[nodiscard]] std::optional<std::string> first_checkpoint() const override { return first_checkpoint_; }
  [[nodiscard]] std::size_t transaction_bytes() const override {
    return transaction_bytes_.load(std::memory_order_relaxed);
  }

 private:
  struct HangingRecord {
    Partition partition;
    std::int64_t offset = 0;
    Clock::time_point since;
  };

  [[nodiscard]] Session& session() { return session_.value(); }
  void recover();
  void commit_entry(CheckpointTopic::Entry entry);
  void confirm_markers(const std::vector<Partition>& partitions, int timeout_ms);
  void await_markers();
  void resize_transactions(std::size_t bytes, Clock::duration took);

  const Settings& settings_;
  const Limits& limits_;
  ClientMonitor& monitor_;
  std::optional<Session>& session_;
  CheckpointTopic checkpoints_;

  bool has_claimed_ = false;
  bool has_begun_ = false;
  std::optional<std::string> first_checkpoint_;
  std::string last_commit_id_;  // This is what the session found at its start.
  // A transaction stayed open in these topics, so each session clears them before its own first one.
  std::set<std::string> suspect_topics_;
  std::set<std::string> cleared_topics_;
  OffsetsByPartition unconfirmed_;  // These records are committed, but their marker has not been seen.
  std::optional<HangingRecord> hanging_;
  Clock::time_point polled_;
  std::atomic<std::size_t> transaction_bytes_;
};

}  // namespace rowcast::kafka
