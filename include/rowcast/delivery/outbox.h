#pragma once
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/delivery/pending_batch.h"
#include "rowcast/formats/message_batch.h"

namespace rowcast::delivery {

// Gives the memory that a pending batch of these messages holds until it is released, whether or not it is
// spilled.
std::size_t lasting_weight(const MessageBatch& batch);

// The only state that the producer shares with the sender thread: batches go one way, and their release or
// the sender's failure comes back.
class Outbox {
 public:
  explicit Outbox(std::size_t capacity_bytes) : capacity_(capacity_bytes) {}

  // The producer calls these, and each throws the sender's failure.

  // Takes the messages. Blocks while the outbox is full, unless only a checkpoint could empty it.
  void push_messages(MessageBatch& batch);
  void push_checkpoint(std::string checkpoint);
  [[nodiscard]] std::uint64_t last_ticket() const { return last_ticket_; }
  void await_release(std::uint64_t ticket);
  void throw_if_failed();
  void close();

  // The sender calls the rest.

  void take(std::list<PendingBatch>& into);
  // Frees the bytes of a batch that waits for its transaction to commit, if they have been spilled.
  void set_aside(PendingBatch& batch);
  // Frees the first batch of the list.
  void release_front(std::list<PendingBatch>& batches);
  void fail(std::exception_ptr failure);
  // Returns at the next wake() or push, or at once if there has been one since the last return.
  void sleep(std::chrono::milliseconds longest);
  void wake();
  [[nodiscard]] bool closed();
  // Tells when the oldest batch that has not been taken came in.
  [[nodiscard]] std::optional<Clock::time_point> oldest_untaken();

 private:
  void recycle(Buffer bytes);
  void fill(PendingBatch& pending, MessageBatch& batch);
  void push(std::list<PendingBatch>& node);

  const std::size_t capacity_;
  std::uint64_t last_ticket_ = 0;

  std::mutex mutex_;
  std::condition_variable woken_;
  std::condition_variable released_;
  std::list<PendingBatch> batches_;
  std::vector<Buffer> spares_;
  std::size_t weight_ = 0;
  std::uint64_t released_ticket_ = 0;
  std::uint64_t set_aside_ticket_ = 0;
  std::exception_ptr failure_;
  bool is_woken_ = false;
  bool closed_ = false;
};

}  // namespace rowcast::delivery
