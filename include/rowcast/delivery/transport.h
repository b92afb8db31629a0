#pragma once
#include <functional>
#include <string>
#include <variant>

#include "rowcast/delivery/rejection_policy.h"

namespace rowcast::delivery {

// The broker cannot be reached or takes nothing for now, and trying again may help.
class Unavailable : public Error {
 public:
  using Error::Error;
};

// What has become of one message.
struct Stored {};
struct Retry {
  std::string cause;
};
using Outcome = std::variant<Stored, Retry, Rejection>;

// The part of a destination that talks to its broker. It never retries, sleeps or sees a position: the Sender
// does that. Only the sender thread calls it. Any call may throw Unavailable, which ends the connection, or
// Error for a fault that only the operator can fix.
class Transport {
 public:
  // It is called once unless send() throws, on any thread, and possibly before send() returns.
  using Report = std::function<void(Outcome)>;

  virtual ~Transport() = default;

  // `check_patience` must be called during any long wait of this connection. It throws to end that wait.
  virtual void connect(std::function<void()> check_patience) = 0;
  // Messages to one partition are stored in the order of the calls. The batch lasts until the report.
  virtual void send(const MessageBatch& batch, const Message& message, Report report) = 0;
  // Whether the message's outcome must be known before a later one is sent.
  [[nodiscard]] virtual bool must_be_awaited(const MessageBatch& batch, const Message& message) = 0;
  // Ends the connection, if there is one. No report comes after it has returned.
  virtual void disconnect() noexcept = 0;
  // Sentences with the likely cause of a stall, and its remedy.
  [[nodiscard]] virtual std::string explain_stall() = 0;
};

}  // namespace rowcast::delivery
