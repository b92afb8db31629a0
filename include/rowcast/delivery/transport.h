#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/base/error.h"
#include "rowcast/delivery/outcomes.h"
#include "rowcast/delivery/pending_batch.h"
#include "rowcast/delivery/stall_monitor.h"

namespace rowcast::delivery {

// The broker cannot be reached or takes nothing for now, and trying again may help.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// Nothing is wrong with the broker, but the transport needs a new connection. It gets one at once.
class Reconnect : public Unavailable {
 public:
  Reconnect() : Unavailable("A new connection is needed.") {}
};

// A broker's way to store messages and a checkpoint together or not at all. The sender keeps the messages of
// the open transaction, and sends them all again on a new connection.
class Transactions {
 public:
  virtual ~Transactions() = default;

  // Ends the open transaction, all of whose messages are stored. `ticket` is unique within this run.
  virtual void commit(const std::string& checkpoint, std::uint64_t ticket) = 0;
  // After connect(), tells whether a commit that was interrupted had taken effect.
  [[nodiscard]] virtual bool has_committed(std::uint64_t ticket) const = 0;
  // Delivery is ending, so consumers need not wait for the open transaction.
  virtual void abandon() noexcept = 0;

  // The pipeline's thread calls these two, once the first connect() has returned.

  // Gives the checkpoint that the broker held at the first connection.
  [[nodiscard]] virtual std::optional<std::string> first_checkpoint() const = 0;
  // A transaction should end at this size.
  [[nodiscard]] virtual std::size_t transaction_bytes() const = 0;
};

// The part of a destination that talks to its broker. The Sender does the queueing, resending, pausing and
// warning, and its thread makes the calls. Any call may throw Unavailable, which ends the connection,
// or Error for a fault that only the operator can fix. A message without an outcome by then is sent again.
class Transport {
 public:
  struct Traits {
    std::string broker;   // This is a name such as "Kafka".
    std::string address;  // It holds no password.
    // The client's own record of a message in flight takes about this much memory.
    std::size_t bytes_per_message = 1024;
  };

  virtual ~Transport() = default;

  [[nodiscard]] virtual Traits traits() const = 0;
  // Both arguments last until disconnect(). Any long wait must call `stalls.check()`, which throws to end it.
  virtual void connect(Outcomes& outcomes, StallMonitor& stalls) = 0;
  // Sends the message or keeps it for flush(), and reports its outcome at most once, now or later. The broker
  // must store the messages of a partition in the order of the calls.
  virtual void send(PendingMessage& message) = 0;
  // Sends what send() has kept. All messages between two calls belong to one batch.
  virtual void flush() {}
  // The sender is about to wait for every outcome, so a client should not linger for more messages.
  virtual void expedite() {}
  // Reads answers and keeps the connection alive, if the client has no thread for that. It is called after
  // each flush(), after `stalls.wake()`, and otherwise ten times a second.
  virtual void poll() {}
  // Whether the message's outcome must be known before a later one is sent.
  [[nodiscard]] virtual bool must_be_awaited(const PendingMessage& /*message*/) { return false; }
  // Ends the connection, if there is one. No outcome is reported after it has returned.
  virtual void disconnect() noexcept = 0;
  // Gives sentences with the likely cause of a stall, and its remedy.
  [[nodiscard]] virtual std::string explain_stall() = 0;
  // Null unless the checkpoint is committed with the messages.
  [[nodiscard]] virtual Transactions* transactions() { return nullptr; }

  // The pipeline's thread calls these two, for a transport that can recognise a replay.

  // Comes before any message, with the token of the checkpoint that the run starts from, or an empty one.
  virtual void resume(std::string_view /*resume_token*/) {}
  // Gives the token for a checkpoint after all messages that the producer has accepted.
  [[nodiscard]] virtual std::string next_resume_token() { return {}; }
};

}  // namespace rowcast::delivery
