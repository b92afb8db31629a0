#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "rowcast/base/buffer.h"
#include "rowcast/io/file.h"

namespace rowcast {

// Bytes that do not fit in memory. The first append() makes a file with no name, which vanishes with the
// process. Each call goes straight to the file, so callers gather small pieces first. A failure throws Error.
class SpillFile {
 public:
  // Spills to the system's temporary directory.
  SpillFile() = default;
  explicit SpillFile(std::string directory) : directory_(std::move(directory)) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // Returns the offset at which the bytes begin.
  std::uint64_t append(std::string_view bytes);
  // Goes back to an earlier size().
  void truncate(std::uint64_t size);
  // Empties it and gives the disk space back.
  void clear();

  // Appends to `out` the `count` bytes at `offset`, which must lie within size().
  void read_at(std::uint64_t offset, std::size_t count, Buffer& out) const;
  // Copies up to `most` bytes. Returns 0 only at or past the end.
  [[nodiscard]] std::size_t read_some_at(std::uint64_t offset, char* into, std::size_t most) const;

  // Sequential reading starts at the first byte, and again after rewind() or clear().
  void rewind() { read_offset_ = 0; }
  [[nodiscard]] std::uint64_t unread_bytes() const { return size_ - read_offset_; }
  // Appends to `out` the next `count` bytes, of which there must be as many unread.
  void read_next(std::size_t count, Buffer& out);

 private:
  std::string directory_;
  std::optional<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t read_offset_ = 0;
};

}  // namespace rowcast
