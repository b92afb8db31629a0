#include "rowcast/base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <new>

namespace rowcast {

void Buffer::restart_in_huge_page() {
  size_ = 0;
  if (got_huge_page_) return;
  auto* const page = static_cast<char*>(std::aligned_alloc(kHugePageBytes, kHugePageBytes));
  if (page == nullptr) throw std::bad_alloc();
  (void)::madvise(page, kHugePageBytes, MADV_HUGEPAGE);
  data_ = {page, Free{0}};
  capacity_ = kHugePageBytes - kSlack;
  got_huge_page_ = true;
}

void Buffer::align(std::size_t alignment, std::size_t lead) {
  std::size_t& skipped = data_.get_deleter().skipped;
  const auto to_skip = [&] { return -reinterpret_cast<std::uintptr_t>(data() - skipped) % alignment + lead; };
  if (to_skip() == skipped) return;
  if (to_skip() + size_ > skipped + capacity_) reallocate(size_ + 2 * alignment);
  const std::size_t wanted = to_skip();
  char* const old = data_.release();
  data_.reset(static_cast<char*>(std::memmove(old - skipped + wanted, old, size_)));
  capacity_ = capacity_ + skipped - wanted;
  skipped = wanted;
}

void Buffer::grow(std::size_t count) {
  constexpr std::size_t kSmallest = 64;
  reallocate(std::max({size_ + count, capacity_ * 2, kSmallest}));
}

// realloc moves large blocks by remapping, and pages that were never written cost nothing.
void Buffer::reallocate(std::size_t capacity) {
  const std::size_t skipped = data_.get_deleter().skipped;
  char* const old = data_.release();
  auto* const block = static_cast<char*>(std::realloc(old - skipped, skipped + capacity + kSlack));
  data_.reset(block != nullptr ? block + skipped : old);
  if (block == nullptr) throw std::bad_alloc();
  capacity_ = capacity;
}

}  // namespace rowcast
