#pragma once
#include <atomic>
#include <map>
#include <mutex>

#include "earlier_messages.h"
#include "pulsar_producer.h"
#include "rowcast/delivery/transport.h"

namespace rowcast::pulsar {

// Each connection has a producer name that was never used before, and lets libpulsar number its messages.
// The broker's deduplication can then drop only what the library itself sends again, which is identical.
class Transport final : public delivery::Transport {
 public:
  // Throws Error if the plug-in is missing. The config and the format must outlive it.
  Transport(const PulsarConfig& config, const Format& format);

  [[nodiscard]] Traits traits() const override { return {"Pulsar", config_.shown_url}; }
  void connect(delivery::Outcomes& outcomes, delivery::StallMonitor& stalls) override;
  void send(delivery::PendingMessage& pending) override;
  [[nodiscard]] bool must_be_awaited(const delivery::PendingMessage& pending) override;
  void disconnect() noexcept override;
  [[nodiscard]] std::string explain_stall() override;

  // The replicator thread calls these two. The first comes before any message.
  void resume(std::string_view mark);
  // The mark for a checkpoint after all messages that the producer has accepted.
  [[nodiscard]] std::string next_mark();

 private:
  using Clock = delivery::Clock;

  struct Topic {
    std::unique_ptr<PulsarClient::Sender> sender;
    std::vector<std::string> partitions;
  };
  // What libpulsar's threads share with the sender thread. They may outlive the transport.
  struct Shared {
    std::mutex mutex;
    std::uint64_t connection =
        0;  // Only the sender thread changes it. Answers to an earlier one are dropped.
    std::string last_warning;
    bool has_send_error = false;
  };

  Topic& open_topic(const std::string& name);
  void describe(const MessageBatch& batch, const Message& message, std::optional<std::uint64_t> number);
  [[nodiscard]] bool was_stored_earlier(const std::string& partition, std::uint64_t number);
  [[nodiscard]] static delivery::Outcome outcome_of(const PulsarClient::Answer& answer, const Shared& shared);

  const PulsarConfig& config_;
  const Format& format_;
  delivery::Outcomes* outcomes_ = nullptr;
  delivery::StallMonitor* stalls_ = nullptr;
  std::shared_ptr<Shared> shared_;
  std::unique_ptr<PulsarClient> client_;
  std::string producer_name_;
  std::map<std::string, Topic> topics_;
  std::map<std::string, std::size_t> largest_bytes_;  // Of the messages that each topic has been sent.
  PulsarClient::Outgoing outgoing_;
  std::string table_key_;
  std::string label_;

  ReplayStart start_;
  std::int64_t mark_time_ms_ = 0;
  std::map<std::string, EarlierMessages> earlier_;  // By partition.
  bool may_replay_ = false;
  std::atomic<Clock::time_point> first_sent_{Clock::time_point::max()};
  std::atomic<Clock::time_point> last_left_out_{};
};

}  // namespace rowcast::pulsar
