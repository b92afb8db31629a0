#include "transaction_tracker.h"

namespace rowcast {

void TransactionTracker::observe(const ParsedChange& change) {
  if (change.place == ParsedChange::Place::kUnmarked) return;
  if (change.index) {
    if (open_ && !broken_off_ && *change.index != open_->next_index) broken_off_ = open_;
    if (broken_off_ && change.xid && change.xid == broken_off_->xid &&
        *change.index < broken_off_->next_index)
      broken_off_.reset();
  }
  if (change.place == ParsedChange::Place::kInside) {
    open_ = OpenTransaction{change.xid, change.index.value_or(0) + 1};
    keep_waiting();
  } else {
    open_.reset();
    stop_waiting();
  }
}

}  // namespace rowcast
