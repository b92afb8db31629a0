#include "rowcast/mysql/spare_readers.h"

#include <algorithm>

#include "rowcast/mysql/table_reader.h"

namespace rowcast {

SpareReaders::SpareReaders(const Source& source, std::size_t count) {
  while (all_.size() < count)
    idle_.push_back(all_.emplace_back(std::make_unique<TableReader>(source, 0)).get());
}

SpareReaders::~SpareReaders() = default;

std::vector<SpareReaders::Lease> SpareReaders::borrow() {
  std::unique_lock lock(mutex_);
  const std::vector<TableReader*> taken = std::exchange(idle_, {});
  lock.unlock();
  std::vector<Lease> leases;
  for (TableReader* reader : taken)
    leases.emplace_back(reader, [this](TableReader* lent) { give_back(lent); });
  return leases;
}

void SpareReaders::give_back(TableReader* reader) {
  const std::lock_guard lock(mutex_);
  if (!is_dismissed_) return idle_.push_back(reader);
  std::erase_if(all_, [&](const auto& each) { return each.get() == reader; });
}

void SpareReaders::dismiss() {
  const std::lock_guard lock(mutex_);
  is_dismissed_ = true;
  std::erase_if(all_, [&](const auto& each) { return std::ranges::count(idle_, each.get()) > 0; });
  idle_.clear();
  for (const auto& lent : all_) lent->interrupt();
}

}  // namespace rowcast
