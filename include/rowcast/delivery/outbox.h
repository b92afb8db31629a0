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

#include "rowcast/formats/message_batch.h"

namespace rowcast::delivery {

using Clock = std::chrono::steady_clock;

struct Parcel;

// What has become of one message.
struct Slot {
  enum class State : std::uint8_t { kUnsent, kSent, kAcknowledged, kGivenUp };

  Parcel* parcel = nullptr;
  std::int32_t partition = -1;
  std::int16_t refusal = 0;  // The error code, for a sender that learns of a rejection before it acts on it.
  State state = State::kUnsent;
};

// Bytes of at least this size are handed over whole, and spilled when they must be kept. Fewer are copied, so
// that a large buffer does not sit in the queue nearly empty.
inline constexpr std::size_t kLargeParcelBytes = std::size_t{128} << 10;

// A batch of messages, kept until the broker has it for good, or the checkpoint that ends a transaction.
struct Parcel {
  MessageBatch batch;
  std::optional<std::string> checkpoint;
  std::uint64_t ticket = 0;  // Counts from 1. A dead letter has none.
  std::size_t weight = 0;    // The memory that it holds, but for a large buffer.
  std::size_t buffer_weight = 0;
  Clock::time_point accepted;

  // The sender's own.
  std::vector<Slot> slots;
  std::size_t next_slot = 0;
  std::size_t unsettled = 0;
  bool dead_letter = false;
  Parcel* stands_in_for = nullptr;          // The parcel that waits for this dead letter.
  std::optional<std::uint64_t> spilled_at;  // Where the spill file has its bytes.
  std::size_t spilled_bytes = 0;

  // Gives each message a slot, before the first is sent. The parcel must not move afterwards.
  void prepare_slots() {
    if (!slots.empty()) return;
    slots.assign(batch.messages.size(), {.parcel = this});
    unsettled = slots.size();
  }
};

// The memory that a parcel of these messages holds until it is released, whether or not it is spilled.
std::size_t lasting_weight(const MessageBatch& batch);

// The only state that the replicator shares with the sender thread: parcels go one way, and their release or
// the sender's failure comes back.
class Outbox {
 public:
  explicit Outbox(std::size_t capacity_bytes) : capacity_(capacity_bytes) {}

  // The replicator's side. Each throws the sender's failure.

  // Takes the messages. Blocks while the outbox is full, unless only a checkpoint could empty it.
  void push_messages(MessageBatch& batch);
  void push_checkpoint(std::string checkpoint);
  [[nodiscard]] std::uint64_t last_ticket() const { return last_ticket_; }
  void await_release(std::uint64_t ticket);
  void throw_if_failed();
  void close();

  // The sender's side.

  void take(std::list<Parcel>& into);
  // Frees the bytes of a parcel that waits for its transaction to commit, if they have been spilled.
  void set_aside(Parcel& parcel);
  // Frees the first parcel of the list.
  void release_front(std::list<Parcel>& parcels);
  void fail(std::exception_ptr failure);
  // Returns at the next wake() or push, or at once if there has been one since the last return.
  void sleep(std::chrono::milliseconds longest);
  void wake();
  [[nodiscard]] bool closed();
  // When the oldest parcel that has not been taken came in.
  [[nodiscard]] std::optional<Clock::time_point> oldest_untaken();

 private:
  void recycle(Buffer bytes);
  void fill(Parcel& parcel, MessageBatch& batch);
  void push(std::list<Parcel>& parcel);

  const std::size_t capacity_;
  std::uint64_t last_ticket_ = 0;

  std::mutex mutex_;
  std::condition_variable woken_;
  std::condition_variable released_;
  std::list<Parcel> parcels_;
  std::vector<Buffer> spares_;
  std::size_t weight_ = 0;
  std::uint64_t released_ticket_ = 0;
  std::uint64_t set_aside_ticket_ = 0;
  std::exception_ptr failure_;
  bool is_woken_ = false;
  bool closed_ = false;
};

}  // namespace rowcast::delivery
