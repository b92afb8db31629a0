#pragma once
#include <chrono>

#include "rowcast/input/parser.h"

namespace rowcast {

// Follows the source transactions of one stream, to tell when a commit would split one.
class TransactionTracker {
 public:
  void observe(const ParsedChange& change);
  // Call it for a message that was given up, whose gap says nothing about other streams.
  void skip_unreadable() { open_.reset(); }

  [[nodiscard]] bool awaits_end() const { return awaited_since_ && !broken_off_; }
  [[nodiscard]] bool has_awaited_end_for(std::chrono::seconds patience) const {
    return awaits_end() && Clock::now() - *awaited_since_ >= patience;
  }
  void keep_waiting() { awaited_since_ = Clock::now(); }
  void stop_waiting() { awaited_since_.reset(); }

 private:
  using Clock = std::chrono::steady_clock;

  struct OpenTransaction {
    std::optional<std::uint64_t> xid;
    std::uint64_t next_index;
  };

  std::optional<OpenTransaction> open_;
  // The first transaction whose next row did not come. Transactions then have rows in other streams too,
  // unless this one comes again: that shows a producer which repeats after a crash.
  std::optional<OpenTransaction> broken_off_;
  std::optional<Clock::time_point> awaited_since_;
};

}  // namespace rowcast
