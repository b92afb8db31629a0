#include "rowcast/chunk/arena.h"

#include <algorithm>

namespace rowcast {

void Arena::open_block(std::size_t count) {
  constexpr std::size_t kLeastBlockBytes = std::size_t{256} << 10;
  if (blocks_in_use_ == blocks_.size()) blocks_.emplace_back();
  Buffer& block = blocks_[blocks_in_use_++];
  next_ = block.room(std::max(count, kLeastBlockBytes));
  left_ = block.capacity();
}

// What a few large values made it take is given back.
void Arena::clear() {
  constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
  std::size_t kept = 0;
  for (std::size_t bytes = 0; kept < blocks_.size(); ++kept) {
    bytes += blocks_[kept].capacity();
    if (bytes > kKeptBytes) break;
  }
  blocks_.resize(kept);
  blocks_in_use_ = left_ = size_ = 0;
}

}  // namespace rowcast
