#pragma once
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/formats/message_batch.h"

namespace rowcast::delivery {

using Clock = std::chrono::steady_clock;

// Bytes of at least this size are handed over whole, and spilled when they must be kept. Fewer are copied, so
// that a large buffer does not sit in the queue nearly empty.
inline constexpr std::size_t kLargeBatchBytes = std::size_t{128} << 10;

struct PendingBatch;

// One message on its way to the broker. It stays in place until its outcome is reported.
struct PendingMessage {
  enum class State : std::uint8_t { kUnsent, kSent, kStored, kGivenUp, kRejected };
  static constexpr std::int32_t kNoPartition = -1;

  [[nodiscard]] const MessageBatch& batch() const;
  [[nodiscard]] const Message& message() const;
  [[nodiscard]] const Route& route() const { return *batch().routes[message().route]; }

  PendingBatch* owner = nullptr;
  // A transport sets this if the broker keeps order only within a part of the topic. After a failure, stored
  // messages are then sent again only in the partitions that have a gap.
  std::int32_t partition = kNoPartition;
  State state = State::kUnsent;
};

// Messages that are kept until the broker has them for good, or else the checkpoint that ends a transaction.
struct PendingBatch {
  // Makes the record of each message. The batch must not move afterwards.
  void track_messages() {
    messages.assign(batch.messages.size(), {.owner = this});
    unsettled = messages.size();
  }

  MessageBatch batch;
  std::optional<std::string> checkpoint;
  std::uint64_t ticket = 0;  // Tickets count from 1. A dead letter has none.
  std::size_t weight = 0;    // This is the memory that it holds, apart from a large buffer.
  std::size_t buffer_weight = 0;
  Clock::time_point accepted;

  // Only the sender uses the rest.
  std::vector<PendingMessage> messages;
  std::size_t next_message = 0;
  std::size_t unsettled = 0;
  bool is_dead_letter = false;
  std::optional<std::uint64_t> spilled_at;
  std::size_t spilled_bytes = 0;
};

inline const MessageBatch& PendingMessage::batch() const { return owner->batch; }

inline const Message& PendingMessage::message() const {
  return owner->batch.messages[static_cast<std::size_t>(this - owner->messages.data())];
}

}  // namespace rowcast::delivery
