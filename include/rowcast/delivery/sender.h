#pragma once
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "rowcast/base/retry_pauses.h"
#include "rowcast/delivery/stall_monitor.h"
#include "rowcast/delivery/transport.h"

namespace rowcast::delivery {

// The thread that empties an outbox into a transport. It releases a parcel once each of its messages is
// stored or given up. To every failure that may pass it has one answer: end the connection, pause, connect
// again, and send everything again from the first message that is not stored. A message that was stored after
// that one repeats, since a repeat is better than the wrong final order.
class Sender {
 public:
  struct Destination {
    std::string broker;   // Such as "Pulsar".
    std::string address;  // It holds no password.
    Transport& transport;
  };

  // All that it refers to must outlive it.
  Sender(const DeliveryConfig& config, const Destination& destination, const Format& format, Outbox& outbox);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender();

  // The transport copies what is under way, so the outbox gets only part of the memory.
  [[nodiscard]] static std::size_t outbox_bytes(const DeliveryConfig& config);

 private:
  struct Reported {
    Slot* slot;
    Outcome outcome;
  };

  void run();
  [[noreturn]] void serve();
  void send_next(Parcel& parcel);
  void wait();
  void drain();
  void take_reports();
  void settle(Slot& slot, const Outcome& outcome);
  void release_settled();
  void rewind();
  [[nodiscard]] std::optional<Clock::time_point> waiting_since();

  Transport& transport_;
  Outbox& outbox_;
  const std::size_t window_bytes_;
  StallMonitor monitor_;
  RejectionPolicy rejections_;

  std::list<Parcel> parcels_;         // In order, until they are released.
  std::list<Parcel>::iterator next_;  // The first that has a message to send.
  std::size_t bytes_under_way_ = 0;
  std::optional<std::string> interruption_;  // The cause of the first message that is to be sent again.
  std::optional<Error> failure_;             // That of the first rejection which stops delivery.
  std::string last_interruption_;
  RetryPauses pauses_;

  std::mutex reports_mutex_;
  std::vector<Reported> reports_;
  std::thread thread_;
};

}  // namespace rowcast::delivery
