#include "rowcast/delivery/uncommitted_batches.h"

namespace rowcast::delivery {

void UncommittedBatches::take_front(std::list<PendingBatch>& batches) {
  PendingBatch& batch = batches.front();
  if (!batch.spilled_at && batch.batch.bytes.size() >= kLargeBatchBytes) {
    batch.spilled_at = spill_.append(batch.batch.bytes.text());
    batch.spilled_bytes = batch.batch.bytes.size();
  }
  outbox_.set_aside(batch);
  batches_.splice(batches_.end(), batches, batches.begin());
}

void UncommittedBatches::restore_bytes(PendingBatch& batch) const {
  if (batch.spilled_at && batch.batch.bytes.empty())
    spill_.read_at(*batch.spilled_at, batch.spilled_bytes, batch.batch.bytes);
}

void UncommittedBatches::release() {
  while (!batches_.empty()) outbox_.release_front(batches_);
  spill_.clear();
}

}  // namespace rowcast::delivery
