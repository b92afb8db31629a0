#pragma once
#include <array>
#include <memory>

#include "rowcast/io/file.h"

namespace rowcast {

// Appends whole lines to a file, through the page cache or past it. The latter spares the kernel most of its
// work, but takes only whole blocks, so the file may end inside a line until release().
class Appender {
 public:
  // `direct` is the same file, from File::open_direct(). From the first append on, write only through this.
  explicit Appender(File& file, std::optional<File> direct = std::nullopt)
      : file_(&file), direct_(std::move(direct)) {}

  [[nodiscard]] bool can_bypass_cache() const { return direct_.has_value(); }

  void append(std::string_view lines);
  // Holds back what does not fill the stage. Takes the cache after all if another program changes the file.
  void append_past_cache(std::string_view lines);
  // Writes what is held back.
  void release();

 private:
  // One huge page, which goes to the disk in one piece.
  static constexpr std::size_t kStageBytes = std::size_t{2} << 20;
  struct alignas(kStageBytes) Stage : std::array<char, kStageBytes> {};

  void notice_other_writers();
  void write_stage(File& direct);
  void write(File& to, std::string_view bytes);

  File* file_;
  std::optional<File> direct_;
  std::optional<std::uint64_t> expected_size_;
  std::unique_ptr<Stage> stage_;
  std::size_t held_start_ = 0;  // In the stage, at the same place in a block as in the file.
  std::size_t held_end_ = 0;
  bool is_bypassing_ = false;  // The last write went past the cache.
};

}  // namespace rowcast
