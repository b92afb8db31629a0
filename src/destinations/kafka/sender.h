#pragma once
#include <atomic>
#include <future>
#include <list>
#include <optional>
#include <string>
#include <thread>

#include "session.h"
#include "spill.h"

namespace rowcast::kafka {

// The thread that empties the outbox into Kafka. It keeps each parcel until Kafka has it for good, so it has
// one answer to every failure that may pass: end the session, start another, and send again what did not
// arrive.
class Sender {
 public:
  // Throws Error if librdkafka rejects the settings.
  Sender(const KafkaConfig& config, const Settings& settings, Format& format, Outbox& outbox);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender();

  // With exactly_once, waits until earlier instances are fenced and returns what they last committed.
  [[nodiscard]] std::optional<std::string> kept_checkpoint() { return kept_checkpoint_.get_future().get(); }
  // The size at which a transaction should end. Any thread may ask.
  [[nodiscard]] std::size_t transaction_bytes() const {
    return transaction_bytes_.load(std::memory_order_relaxed);
  }

 private:
  void run();
  void serve_sessions();
  void connect();
  void resolve_transaction();
  [[noreturn]] void serve();
  void idle();
  void send_front();
  void commit_front();
  void clear_acknowledged();
  void resize_transactions(std::size_t bytes);
  void release_transaction();
  void rewind();
  [[nodiscard]] std::optional<Clock::time_point> waiting_since();

  const Settings& settings_;
  Outbox& outbox_;
  Watch watch_;
  Refusals refusals_;
  delivery::RejectionPolicy rejections_;
  Limits limits_;
  std::optional<Ledger> ledger_;  // With exactly_once.
  Spill spill_;

  std::list<Parcel> uncommitted_;  // Acknowledged, in the open transaction.
  std::list<Parcel> sent_;
  std::list<Parcel> waiting_;  // The first may be partly sent.
  std::optional<Session> session_;

  const Clock::time_point created_ = Clock::now();
  bool claimed_ = false;
  bool started_ = false;
  int failures_in_a_row_ = 0;
  Clock::time_point claim_checked_;
  std::promise<std::optional<std::string>> kept_checkpoint_;
  std::atomic<std::size_t> transaction_bytes_;
  std::thread thread_;
};

// The part of the memory for Kafka that the outbox gets.
inline std::size_t outbox_bytes(const Settings& settings) {
  return settings.delivery.memory_bytes - window_bytes(settings);
}

}  // namespace rowcast::kafka
