#pragma once
#include <list>
#include <string>
#include <utility>

#include "rowcast/delivery/outbox.h"
#include "rowcast/io/spill_file.h"

namespace rowcast::delivery {

// The stored batches of the open transaction, which are kept in case it must be sent again. Each commit
// stalls a producer for some tens of milliseconds, so transactions must be larger than memory allows, and the
// bytes of large batches wait on disk.
class UncommittedBatches {
 public:
  UncommittedBatches(Outbox& outbox, std::string spill_directory)
      : outbox_(outbox), spill_(std::move(spill_directory)) {}

  void take_front(std::list<PendingBatch>& batches);
  // Puts all its batches back in front of `batches`. Each needs restore_bytes() before it is sent.
  void give_back(std::list<PendingBatch>& batches) { batches.splice(batches.begin(), batches_); }
  void restore_bytes(PendingBatch& batch) const;
  // The transaction has committed.
  void release();

 private:
  Outbox& outbox_;
  SpillFile spill_;
  std::list<PendingBatch> batches_;
};

}  // namespace rowcast::delivery
