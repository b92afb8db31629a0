#pragma once
#include <cstddef>
#include <utility>

#include "rowcast/base/buffer.h"

namespace rowcast {

// The bytes that have been fetched from a stream and not yet used. Views of them are followed by
// Buffer::kSlack readable bytes, and hold until the next fill(), erase() or reset().
class ReadAhead {
 public:
  [[nodiscard]] Bytes unread() const { return buffer_.bytes().subspan(taken_); }

  // The caller has made sure that `count` bytes are unread.
  Bytes take(std::size_t count) {
    return buffer_.bytes().subspan(std::exchange(taken_, taken_ + count), count);
  }

  // Fetches until `count` bytes are unread, or returns false at the end. `fetch(into, step)` returns how many
  // it stored, and 0 at the end. A false count so costs no more memory than the stream really holds.
  template <typename Fetch>
  [[nodiscard]] bool fill(std::size_t count, std::size_t step, Fetch&& fetch) {
    if (unread().size() >= count) return true;
    if (taken_ > 0) buffer_.drop_front(std::exchange(taken_, 0));
    while (buffer_.size() < count) {
      char* const end = buffer_.room(step);
      const std::size_t fetched = fetch(end, step);
      if (fetched == 0) return false;
      buffer_.end_at(end + fetched);
    }
    return true;
  }

  // `offset` is within the unread bytes.
  void erase(std::size_t offset, std::size_t count) { buffer_.erase(taken_ + offset, count); }

  // Drops the unread bytes, and gives back the memory beyond `kept_capacity`.
  void reset(std::size_t kept_capacity) {
    buffer_.reset(kept_capacity);
    taken_ = 0;
  }

 private:
  Buffer buffer_;
  std::size_t taken_ = 0;
};

}  // namespace rowcast
