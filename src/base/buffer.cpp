#include "rowcast/base/buffer.h"

#include <algorithm>
#include <new>

namespace rowcast {

void Buffer::grow(std::size_t count) {
  constexpr std::size_t kSmallest = 64;
  reallocate(std::max({size_ + count, capacity_ * 2, kSmallest}));
}

// realloc moves large blocks by remapping, and pages that were never written cost nothing.
void Buffer::reallocate(std::size_t capacity) {
  char* const old = data_.release();
  auto* const block = static_cast<char*>(std::realloc(old, capacity + kSlack));
  data_.reset(block != nullptr ? block : old);
  if (block == nullptr) throw std::bad_alloc();
  capacity_ = capacity;
}

}  // namespace rowcast
