#pragma once
#include <cstdint>
#include <string>
#include <string_view>

#include "rowcast/base/read_ahead.h"
#include "rowcast/io/file.h"

namespace rowcast {

// Names a length of the file together with the bytes just before it, so that another file does not pass for
// it.
std::string mark_of(const File& file, std::uint64_t size);
// The length that `mark` names, if the file still has those bytes there.
std::optional<std::uint64_t> find_mark(const File& file, std::string_view mark);

// Where the last whole line ends, looking back no further than `floor`.
std::uint64_t end_of_whole_lines(const File& file, std::string_view terminator, std::uint64_t floor,
                                 std::uint64_t size);

// Reads the lines that a file holds between two offsets. The file must outlive it.
class FileTail {
 public:
  FileTail(const File& file, std::string_view terminator, std::uint64_t start, std::uint64_t end)
      : file_(file), terminator_(terminator), offset_(start), end_(end) {}

  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] bool exhausted() const { return offset_ >= end_; }

  // The next line, without its terminator. Valid until the next call.
  std::string_view take_line();

 private:
  const File& file_;
  std::string_view terminator_;
  std::uint64_t offset_;
  std::uint64_t end_;
  ReadAhead input_;
};

}  // namespace rowcast
