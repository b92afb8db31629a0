#include "rowcast/delivery/outcomes.h"

namespace rowcast::delivery {

void Outcomes::report(PendingMessage& message, Outcome outcome) {
  {
    const std::lock_guard lock(mutex_);
    if (std::holds_alternative<Stored>(outcome)) {
      reported_.stored.push_back(&message);
    } else {
      reported_.failed.emplace_back(&message, std::move(outcome));
      has_failure_ = true;
    }
  }
  outbox_.wake();
}

void Outcomes::report_stored(std::span<PendingMessage* const> messages) {
  {
    const std::lock_guard lock(mutex_);
    reported_.stored.insert(reported_.stored.end(), messages.begin(), messages.end());
  }
  outbox_.wake();
}

void Outcomes::take(Reported& into) {
  into.stored.clear();
  into.failed.clear();
  const std::lock_guard lock(mutex_);
  std::swap(into, reported_);
  has_failure_ = false;
}

}  // namespace rowcast::delivery
