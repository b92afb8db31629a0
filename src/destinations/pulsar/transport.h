#pragma once
#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "earlier_messages.h"
#include "pulsar_client.h"
#include "retention.h"
#include "rowcast/delivery/transport.h"

namespace rowcast::pulsar {

struct Config {
  PulsarSettings settings;
  std::string topic_prefix;  // An example is persistent://tenant/namespace/.
  std::string client_id;
  std::string shown_url;  // It holds no password.
  std::chrono::milliseconds retention{0};
};

// Each connection has a producer name that was never used before, and numbers its messages from 0.
// The broker's deduplication can then drop only what the library itself sends again, which is identical.
class Transport final : public delivery::Transport {
 public:
  // Throws Error if the plug-in is missing. The format must outlive it.
  Transport(Config config, const Format& format);

  [[nodiscard]] Traits traits() const override { return {"Pulsar", config_.shown_url}; }
  void connect(delivery::Outcomes& outcomes, delivery::StallMonitor& stalls) override;
  void send(delivery::PendingMessage& pending) override;
  [[nodiscard]] bool must_be_awaited(const delivery::PendingMessage& pending) override;
  void poll() override { retention_.release_old_messages(); }
  void disconnect() noexcept override;
  [[nodiscard]] std::string explain_stall() override;
  void resume(std::string_view resume_token) override;
  [[nodiscard]] std::string next_resume_token() override;

 private:
  using Clock = delivery::Clock;

  struct Topic {
    std::unique_ptr<PulsarClient::Sender> sender;
    std::vector<std::string> partitions;
  };
  // What libpulsar's threads share with the sender thread. They may outlive the transport.
  struct Shared {
    std::mutex mutex;
    // Only the sender thread changes it. Answers to an earlier one are dropped.
    std::uint64_t connection = 0;
    std::string last_warning;
    bool has_send_error = false;
  };

  static PulsarSettings with_log_to(const std::shared_ptr<Shared>& shared, PulsarSettings settings);
  Topic& open_topic(const std::string& name);
  void describe(const MessageBatch& batch, const Message& message, std::optional<std::uint64_t> number);
  [[nodiscard]] bool was_stored_earlier(const std::string& partition, std::uint64_t number);
  [[nodiscard]] static delivery::Outcome outcome_of(const PulsarClient::Answer& answer, const Shared& shared);

  const Config config_;
  const Format& format_;
  delivery::Outcomes* outcomes_ = nullptr;
  delivery::StallMonitor* stalls_ = nullptr;
  std::shared_ptr<Shared> shared_;
  std::unique_ptr<PulsarClient> client_;
  Retention retention_;
  std::string producer_name_;
  std::map<std::string, Topic> topics_;
  std::map<std::string, std::size_t> largest_bytes_;  // It has the largest message sent to each topic.
  PulsarClient::Outgoing outgoing_;
  std::string table_key_;
  std::string label_;

  ReplayStart start_;
  std::int64_t token_time_ms_ = 0;
  std::map<std::string, EarlierMessages> earlier_;  // It has an entry for each partition.
  bool may_replay_ = false;
  std::atomic<Clock::time_point> first_sent_{Clock::time_point::max()};
  std::atomic<Clock::time_point> last_left_out_{};
};

}  // namespace rowcast::pulsar
