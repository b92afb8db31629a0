#pragma once
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "rowcast/base/bytes.h"

namespace rowcast {

// What a scratch buffer keeps after one large value.
constexpr std::size_t kKeptScratchBytes = std::size_t{1} << 20;

// Growable bytes that are never zero-filled. Growth invalidates every pointer into them.
class Buffer {
 public:
  // This many bytes past the contents, and past any room(), may be read or overwritten, so that
  // hot loops can move whole vectors.
  static constexpr std::size_t kSlack = 64;

  Buffer() { grow(0); }
  // A buffer that was moved from may only be assigned to or destroyed.
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] const char* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view text() const { return {data(), size_}; }
  [[nodiscard]] Bytes bytes() const { return as_bytes(text()); }

  // Returns the end of the contents, with `count` writable bytes there. Follow it with end_at().
  [[nodiscard, gnu::always_inline]] char* room(std::size_t count) {
    if (count > capacity_ - size_) grow(count);
    return data() + size_;
  }
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data()); }

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(room(text.size()), text.data(), text.size());
    size_ += text.size();
  }
  void append(Bytes bytes) { append(as_text(bytes)); }
  [[gnu::always_inline]] void append(char c) {
    *room(1) = c;
    ++size_;
  }

  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  void erase(std::size_t offset, std::size_t count) {
    size_ -= count;
    std::memmove(data() + offset, data() + offset + count, size_ - offset);
  }
  void drop_front(std::size_t count) { erase(0, count); }

  // Empties it, and gives back what one large value made it take beyond `kept_capacity`.
  void reset(std::size_t kept_capacity) {
    size_ = 0;
    if (capacity_ > kept_capacity) reallocate(kept_capacity);
  }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void grow(std::size_t count);
  void reallocate(std::size_t capacity);

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace rowcast
