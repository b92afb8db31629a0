#pragma once
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "client.h"
#include "offsets.h"
#include "refusals.h"
#include "rowcast/delivery/outcomes.h"
#include "topics.h"

namespace rowcast::kafka {

// What the brokers have turned out to accept. It carries over from one session to the next.
struct Limits {
  std::size_t batch_bytes = 0;
  std::chrono::milliseconds transaction_timeout{0};
  // These were in a batch that was refused for one of its records. Each is sent again on its own.
  std::set<const delivery::PendingMessage*> suspects;
};

// A record that does not come from the outbox.
struct Record {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  Headers headers;
  std::int64_t timestamp_ms = 0;  // Zero stands for the present.
};

// The life of one librdkafka producer, which ends at the first message that fails. It borrows the pending
// messages until it has reported their outcome or is destroyed. Its methods throw Interrupted when it has
// ended.
class Session {
 public:
  Session(const Settings& settings, Limits& limits, Refusals& refusals, ClientMonitor& monitor);

  // This must come before the first send().
  void report_to(delivery::Outcomes& outcomes) { outcomes_ = &outcomes; }
  [[nodiscard]] Client& client() { return client_; }
  [[nodiscard]] Topics& topics() { return topics_; }

  // Keeps the message for flush(), which hands many to librdkafka at once.
  void send(delivery::PendingMessage& message, Topic& topic);
  void flush();
  // Copies the record, and waits while too much is in flight.
  void send(const Partition& partition, Record record);
  void poll();
  // Cuts linger.ms short.
  void expedite();
  // Returns once all that was sent is acknowledged.
  void drain();
  // After an interruption, takes back what has not left, and learns the outcome of the rest.
  void wind_down();
  // Whether a refusal is what ended the session, rather than trouble with the cluster.
  [[nodiscard]] bool was_refused() const { return was_refused_; }

  // Fences earlier producers and ends the transaction that they left open.
  void init_transactions();
  // A transaction begins with its first message. All its messages must be acknowledged before these two.
  void commit_transaction();
  void abort_transaction();
  // Makes one short attempt to abort, whatever the state of the session.
  void abandon_transaction();

  struct OpenTransaction {
    Clock::time_point began = Clock::now();
    std::size_t bytes = 0;
    std::set<std::string_view> topics;
    OffsetsByPartition offsets;  // These are the records that are acknowledged.
  };
  [[nodiscard]] const std::optional<OpenTransaction>& transaction() const { return transaction_; }

 private:
  void note_sent(std::size_t bytes);
  void wait_for_room(rd_kafka_resp_err_t code, const Topic& topic);
  void on_delivery(rd_kafka_event_t* report);
  void on_stored(rd_kafka_event_t* report);
  void on_failure(rd_kafka_event_t* report, rd_kafka_resp_err_t code);
  void wait();
  void throw_if_ended() const;
  void throw_if_transaction_denied() const;
  void add_to_transaction(const Topic& topic);
  [[nodiscard]] bool succeeded(rd_kafka_error_t* outcome);

  const Settings& settings_;
  Limits& limits_;
  Refusals& refusals_;
  const bool is_transactional_;
  Client client_;
  Topics topics_;
  delivery::Outcomes* outcomes_ = nullptr;

  Topic* staged_topic_ = nullptr;
  std::vector<rd_kafka_message_t> staged_;
  std::vector<delivery::PendingMessage*> stored_;
  std::size_t unreported_bytes_ = 0;  // This counts the messages whose delivery report is yet to come.
  std::optional<std::string> failure_;
  bool was_refused_ = false;
  std::optional<OpenTransaction> transaction_;
};

// librdkafka's own record of a message takes about this much memory, with its copy of a usual key.
inline constexpr std::size_t kBytesPerMessage = 280;

}  // namespace rowcast::kafka
