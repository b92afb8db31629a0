#pragma once
#include <string>

#include "rowcast/base/buffer.h"
#include "rowcast/io/file.h"

namespace rowcast {

// Appends whole lines to a file, through the page cache or past it. The latter spares the kernel most of its
// work, but takes only whole blocks, so the file may end inside a line until release().
// One thread at a time may use it. Failures throw Error, after which it must be discarded.
class Appender {
 public:
  // `file` outlives it, and from the first append on is written only through it. `direct` is from its
  // open_direct().
  explicit Appender(File& file, std::optional<File> direct = std::nullopt)
      : file_(&file), direct_(std::move(direct)) {}

  [[nodiscard]] bool can_bypass_cache() const { return direct_.has_value(); }
  // Where the next byte goes, if it can bypass the cache.
  [[nodiscard]] std::uint64_t end();

  void append(std::string_view lines);
  // Holds back what does not fill a block. Takes the cache after all if another program changes the file.
  // It has to move `lines` first, unless they were placed for this end().
  void append_past_cache(Buffer& lines);
  // Writes what is held back.
  void release();

  // Puts `lines` at the same place in a block of memory as `offset` has in a block of the file.
  static void place(Buffer& lines, std::uint64_t offset);

 private:
  void notice_other_writers();
  [[nodiscard]] std::string_view begin_bypass(File& direct, std::string_view lines);
  [[nodiscard]] std::string_view prepend_held(Buffer& lines) const;
  void write(std::string_view bytes);
  void count(std::size_t written);

  File* file_;
  std::optional<File> direct_;
  std::optional<std::uint64_t> expected_size_;
  std::string held_;
  bool is_bypassing_ = false;  // The last write went past the cache.
};

}  // namespace rowcast
