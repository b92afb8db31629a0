#include "appender.h"

#include <sys/mman.h>

#include <utility>

namespace rowcast {

void Appender::append(std::string_view lines) {
  release();
  write(*file_, lines);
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
    if (held_end_ == kStageBytes) write_stage(*direct_);
  }
}

void Appender::release() {
  if (is_bypassing_) notice_other_writers();
  is_bypassing_ = false;
  const std::size_t count = std::exchange(held_end_, held_start_) - held_start_;
  if (count > 0) write(*file_, {stage_->data() + held_start_, count});
}

void Appender::notice_other_writers() {
  if (!direct_) return;
  const std::optional<std::uint64_t> size = file_->size();
  if (!expected_size_) expected_size_ = size;
  if (size == expected_size_) return;
  if (is_bypassing_ && size > expected_size_) {
    throw Error(
        "Another program has written to {} inside a line, at about byte {}. Give rowcast an output_file of "
        "its "
        "own, and start it again.",
        file_->name(), expected_size_.value_or(0));
  }
  direct_.reset();
}

void Appender::write_stage(File& direct) {
  std::string_view held(stage_->data() + held_start_, stage_->data() + kStageBytes);
  if (!std::exchange(is_bypassing_, true)) {
    const std::string_view head = held.substr(0, held.size() % File::kDirectBlockBytes);
    write(*file_, head);
    held.remove_prefix(head.size());
    // Or a power failure could keep the later bytes, and leave zeros for those still in the cache.
    direct.sync();
  }
  write(direct, held);
  held_start_ = held_end_ = 0;
}

void Appender::write(File& to, std::string_view bytes) {
  if (!expected_size_) notice_other_writers();
  to.write(bytes);
  if (expected_size_) *expected_size_ += bytes.size();
}

}  // namespace rowcast
