#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client.h"
#include "ledger.h"
#include "refusals.h"
#include "topics.h"

namespace rowcast::kafka {

// What the brokers have turned out to accept. It carries over from one session to the next.
struct Limits {
  std::size_t batch_bytes = 0;
  std::chrono::milliseconds transaction_timeout{0};
};

// The part of the memory for Kafka that is librdkafka's: its record of each message, and its requests.
std::size_t window_bytes(const Settings& settings);

// The life of one librdkafka producer, which ends at the first message that fails. It records in their slots
// what became of the messages, and borrows their parcels until they are settled or it is destroyed.
// Its methods throw Interrupted when it has ended.
class Session {
 public:
  Session(const Settings& settings, Limits& limits, Refusals& refusals, Watch& watch);

  [[nodiscard]] Client& client() { return client_; }

  // Sends from the parcel's next slot on. Returns false, with that slot next, on reaching a refused message.
  bool send(Parcel& parcel);
  // Sleeps until a parcel or a delivery report comes, or a short time has passed.
  void wait();
  // Returns once all that was sent is acknowledged.
  void drain();
  // After an interruption: takes back what has not left, and learns the fate of the rest.
  void settle();
  // Whether a refusal is what ended the session, rather than trouble with the cluster.
  [[nodiscard]] bool refused() const { return refused_; }

  // Fences earlier producers and ends the transaction that they left open.
  void init_transactions();
  void commit(Ledger& ledger, const Parcel& seal);
  // So that consumers need not wait for the open transaction to time out.
  void abandon_transaction();
  [[nodiscard]] Clock::time_point transaction_began() const { return transaction_began_; }

 private:
  struct Destination {
    Topic* topic = nullptr;
    std::size_t size_limit = 0;
  };

  const Destination& destination(const Parcel& parcel, const Message& message);
  void stage(Parcel& parcel, Topic& topic);
  void submit();
  void on_delivery(rd_kafka_event_t* report);
  void on_refusal(rd_kafka_resp_err_t code, const std::vector<Slot*>& slots, std::size_t bytes);
  void throw_if_ended() const;
  void begin_transaction();
  [[nodiscard]] bool succeeded(rd_kafka_error_t* outcome);

  const Settings& settings_;
  Limits& limits_;
  Refusals& refusals_;
  const bool transactional_;
  Client client_;
  Topics topics_;

  std::vector<Destination> destinations_;  // By route of the parcel in hand.
  Topic* staged_topic_ = nullptr;
  std::vector<rd_kafka_message_t> staged_;
  std::size_t unreported_ = 0;  // The weight of messages whose delivery report is yet to come.
  std::optional<std::string> failure_;
  bool refused_ = false;
  bool in_transaction_ = false;
  Clock::time_point transaction_began_;
};

}  // namespace rowcast::kafka
