#pragma once
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "rowcast/base/buffer.h"

namespace rowcast {

// Holds copies that never move until clear(). Buffer::kSlack readable bytes follow each. Its blocks are
// reused, so a steady flow allocates nothing.
class Arena {
 public:
  // The items are left as they are, for the caller to fill.
  template <typename T>
  [[nodiscard]] T* room_for(std::size_t count) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= kAlignment);
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

  template <typename T>
  [[nodiscard]] std::span<T> copy(std::span<const T> items) {
    if (items.empty()) return {};
    T* const place = room_for<T>(items.size());
    std::memcpy(place, items.data(), items.size_bytes());
    return {place, items.size()};
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  void clear();

 private:
  static constexpr std::size_t kAlignment = 8;

  char* allocate(std::size_t count) {
    count = (count + kAlignment - 1) / kAlignment * kAlignment;
    if (count > left_) open_block(count);
    left_ -= count;
    size_ += count;
    return std::exchange(next_, next_ + count);
  }
  void open_block(std::size_t count);

  std::vector<Buffer> blocks_;
  std::size_t blocks_in_use_ = 0;
  char* next_ = nullptr;
  std::size_t left_ = 0;
  std::size_t size_ = 0;
};

}  // namespace rowcast
