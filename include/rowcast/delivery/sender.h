#pragma once
#include <cstddef>
#include <future>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <thread>

#include "rowcast/base/retry_loop.h"
#include "rowcast/delivery/rejection_policy.h"
#include "rowcast/delivery/stall_monitor.h"
#include "rowcast/delivery/transport.h"
#include "rowcast/delivery/uncommitted_batches.h"

namespace rowcast::delivery {

// The thread that empties an outbox into a transport. It releases a batch once each of its messages is stored
// or given up, and its transaction, if there is one, has committed. To every failure that may pass it has one
// answer: end the connection, pause, connect again, and resend each partition from its first message that is
// not stored. A message that was stored after that one repeats, since a repeat is better than the wrong final
// order.
class Sender {
 public:
  // All that it refers to must outlive it.
  Sender(const DeliveryConfig& config, Transport& transport, const Format& format, Outbox& outbox);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender();

  // Returns once the transport has connected for the first time, or throws the sender's failure.
  void await_connection() const { first_connection_.get(); }

  // The transport copies what is in flight, so the outbox gets only part of the memory.
  [[nodiscard]] static std::size_t outbox_bytes(const DeliveryConfig& config);
  [[nodiscard]] static std::size_t in_flight_bytes(const DeliveryConfig& config);

 private:
  using Batches = std::list<PendingBatch>;

  void run();
  void connect();
  void serve();
  void recover_from(const std::exception& interruption);
  void take_batches();
  void send_from(PendingBatch& batch);
  void commit();
  void release_transaction(Batches::iterator checkpoint);
  void wait();
  void drain();
  void take_outcomes();
  void reject(PendingMessage& message, const Rejection& rejection);
  void release_settled();
  void rewind();
  [[nodiscard]] std::size_t weight_of(const PendingMessage& message) const;
  [[nodiscard]] bool is_halted() const { return retry_ || fatal_ != nullptr; }
  [[nodiscard]] std::optional<Clock::time_point> waiting_since();
  [[nodiscard]] std::string explain_stall();

  Transport& transport_;
  Transactions* const transactions_;
  const Transport::Traits traits_;
  Outbox& outbox_;
  const std::size_t window_bytes_;
  StallMonitor stalls_;
  RejectionPolicy rejections_;
  Outcomes outcomes_;
  Outcomes::Reported reported_;
  RetryLoop retries_;

  UncommittedBatches uncommitted_;
  Batches batches_;         // These follow the uncommitted ones, in order.
  Batches::iterator next_;  // This is the first batch that may have something to send.
  std::size_t in_flight_bytes_ = 0;
  std::optional<Retry> retry_;  // It is set once a message of this connection has to be sent again.
  // A rejection that the user does not tolerate stops delivery once all before it is stored.
  std::map<const PendingMessage*, std::string> rejected_;
  const PendingMessage* fatal_ = nullptr;
  std::string last_interruption_;

  std::optional<Clock::time_point> connecting_since_ = Clock::now();  // It is reset at the first connection.
  std::promise<void> connected_;
  std::shared_future<void> first_connection_ = connected_.get_future();
  std::thread thread_;
};

}  // namespace rowcast::delivery
