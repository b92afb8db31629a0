#pragma once
#include <functional>
#include <utility>

#include "rowcast/base/read_ahead.h"

namespace rowcast {

// Splits a server's bytes into packets. The client library does that too, but reads 16 KB at a time, and
// each read costs an acknowledgement.
class PacketReader {
 public:
  // Waits for 1 to `count` bytes and returns their number, or throws.
  using Receive = std::function<std::size_t(char* into, std::size_t count)>;

  PacketReader(Receive receive, std::size_t largest_bytes)
      : receive_(std::move(receive)), largest_bytes_(largest_bytes) {}

  // Returns the next packet with its parts joined, which is valid until the next call. Throws DecodeError if
  // it is too large.
  Bytes next();

 private:
  // Offsets and counts are within the unread bytes.
  std::size_t part_size_at(std::size_t offset);
  void fill(std::size_t count);

  Receive receive_;
  std::size_t largest_bytes_;
  ReadAhead input_;
};

}  // namespace rowcast
