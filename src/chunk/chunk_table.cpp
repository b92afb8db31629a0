#include "rowcast/chunk/chunk_table.h"

#include <atomic>
#include <mutex>
#include <vector>

namespace rowcast {
namespace {

// Slots are used again, so that what stages keep for them is bounded by the tables that live at one time.
class Slots {
 public:
  static Slots& all() {
    static Slots slots;
    return slots;
  }

  std::size_t take() {
    const std::lock_guard lock(mutex_);
    if (free_.empty()) return count_++;
    const std::size_t slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void give_back(std::size_t slot) {
    const std::lock_guard lock(mutex_);
    free_.push_back(slot);
  }

  std::atomic<std::uint64_t> serials = 0;

 private:
  std::mutex mutex_;
  std::vector<std::size_t> free_;
  std::size_t count_ = 0;
};

}  // namespace

ChunkTable::ChunkTable(std::shared_ptr<const Projection> compiled)
    : projection(std::move(compiled)),
      plan(*projection->plan),
      slot(Slots::all().take()),
      serial(++Slots::all().serials) {}

ChunkTable::~ChunkTable() { Slots::all().give_back(slot); }

}  // namespace rowcast
