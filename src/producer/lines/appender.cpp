#include "appender.h"

#include <sys/mman.h>

#include <utility>

namespace rowcast {

void Appender::append(std::string_view lines) {
  release();
  write(lines);
}

void Appender::append_past_cache(std::string_view lines) {
  notice_other_writers();
  if (!direct_) return append(lines);
  if (!stage_) {
    stage_ = std::make_unique_for_overwrite<Stage>();
    (void)::madvise(stage_.get(), kStageBytes, MADV_HUGEPAGE);
  }
  if (held_start_ == held_end_)
    held_start_ = held_end_ = expected_size_.value_or(0) % File::kDirectBlockBytes;
  while (!lines.empty()) {
    const std::size_t taken = lines.copy(stage_->data() + held_end_, kStageBytes - held_end_);
    lines.remove_prefix(taken);
    held_end_ += taken;
    if (held_end_ == kStageBytes && !write_stage(*direct_)) return fall_back_to_cache(lines);
  }
}

void Appender::fall_back_to_cache(std::string_view rest) {
  append(rest);
  direct_.reset();
}

void Appender::release() {
  if (is_bypassing_) notice_other_writers();
  is_bypassing_ = false;
  if (held_start_ == held_end_) return;
  write(held());
  held_start_ = held_end_;
}

void Appender::notice_other_writers() {
  if (!direct_) return;
  const std::optional<std::uint64_t> size = file_->size();
  if (!expected_size_) expected_size_ = size;
  if (size == expected_size_) return;
  if (is_bypassing_ && size > expected_size_) {
    throw Error(
        "Another program has written into a line of {}, at about byte {}. Remove that line, give rowcast an "
        "output_file of its own, and start it again.",
        file_->name(), expected_size_.value_or(0));
  }
  direct_.reset();
}

// What the disk does not take stays held. The cache then takes it, or names the true cause.
bool Appender::write_stage(File& direct) {
  if (!std::exchange(is_bypassing_, true)) {
    const std::string_view head = held().substr(0, held().size() % File::kDirectBlockBytes);
    write(head);
    held_start_ += head.size();
    // Or a power failure could keep the later bytes, and leave zeros for those still in the cache.
    direct.sync();
  }
  const std::size_t written = direct.try_write(held());
  count(written);
  held_start_ += written;
  if (held_start_ < held_end_) return false;
  held_start_ = held_end_ = 0;
  return true;
}

void Appender::write(std::string_view bytes) {
  if (!expected_size_) notice_other_writers();
  file_->write(bytes);
  count(bytes.size());
}

void Appender::count(std::size_t written) {
  if (expected_size_) *expected_size_ += written;
}

}  // namespace rowcast
