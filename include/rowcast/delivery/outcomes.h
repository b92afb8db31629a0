#pragma once
#include <atomic>
#include <chrono>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "rowcast/delivery/outbox.h"
#include "rowcast/delivery/pending_batch.h"

namespace rowcast::delivery {

// The broker has the message for good.
struct Stored {};

// The broker has not stored the message, or may not have, and sending it again may help.
struct Retry {
  std::string cause;
  std::chrono::milliseconds least_pause{0};  // A broker that throttles may say when to come back.
};

// The broker objects to the message itself, so sending it again cannot help.
struct Rejection {
  bool is_too_large = false;
  std::string cause;   // These are the broker's words. They are not shown for a message that is too large.
  std::string reason;  // A dead letter gives this name.
  std::string remedy;  // This sentence says how to make the broker take such a message.
};

using Outcome = std::variant<Stored, Retry, Rejection>;

// Takes the outcome of each message from a transport, on any thread and in any order, and wakes the sender.
class Outcomes {
 public:
  struct Reported {
    std::vector<PendingMessage*> stored;
    std::vector<std::pair<PendingMessage*, Outcome>> failed;
  };

  explicit Outcomes(Outbox& outbox) : outbox_(outbox) {}

  void report(PendingMessage& message, Outcome outcome);
  // Costs less than a report for each message.
  void report_stored(std::span<PendingMessage* const> messages);

  // The sender calls these two.
  [[nodiscard]] bool has_failure() const { return has_failure_.load(std::memory_order_relaxed); }
  void take(Reported& into);

 private:
  Outbox& outbox_;
  std::mutex mutex_;
  Reported reported_;
  std::atomic<bool> has_failure_ = false;
};

}  // namespace rowcast::delivery
