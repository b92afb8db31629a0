#pragma once
#include <array>
#include <memory>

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

  void append(std::string_view lines);
  // Holds back what does not fill the stage. Takes the cache after all if another program changes the file.
  void append_past_cache(std::string_view lines);
  // Writes what is held back.
  void release();

 private:
  // One huge page, which goes to the disk in one piece.
  static constexpr std::size_t kStageBytes = std::size_t{2} << 20;
  struct alignas(kStageBytes) Stage : std::array<char, kStageBytes> {};

  void fall_back_to_cache(std::string_view rest);
  void notice_other_writers();
  [[nodiscard]] bool write_stage(File& direct);
  void write(std::string_view bytes);
  void count(std::size_t written);
  [[nodiscard]] std::string_view held() const {
    return {stage_->data() + held_start_, stage_->data() + held_end_};
  }

  File* file_;
  std::optional<File> direct_;
  std::optional<std::uint64_t> expected_size_;
  std::unique_ptr<Stage> stage_;
  std::size_t held_start_ = 0;  // In the stage, at the same place in a block as in the file.
  std::size_t held_end_ = 0;
  bool is_bypassing_ = false;  // The last write went past the cache.
};

}  // namespace rowcast
