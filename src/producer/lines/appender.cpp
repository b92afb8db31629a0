#include "appender.h"

namespace rowcast {

std::uint64_t Appender::end() {
  if (!expected_size_) notice_other_writers();
  return expected_size_.value_or(0) + held_.size();
}

void Appender::append(std::string_view lines) {
  release();
  write(lines);
}

void Appender::append_past_cache(Buffer& lines) {
  notice_other_writers();
  if (!direct_ || lines.size() < File::kDirectBlockBytes) return append(lines.text());
  File& direct = *direct_;
  place(lines, end());
  const std::string_view bytes = is_bypassing_ ? prepend_held(lines) : begin_bypass(direct, lines.text());
  const std::string_view blocks = bytes.substr(0, bytes.size() - bytes.size() % File::kDirectBlockBytes);
  const std::size_t written = direct.try_write(blocks);
  count(written);
  held_ = bytes.substr(written);
  if (written == blocks.size()) return;
  // The cache takes what the disk did not, or names the true cause.
  release();
  direct_.reset();
}

void Appender::release() {
  if (is_bypassing_) notice_other_writers();
  is_bypassing_ = false;
  if (!held_.empty()) write(held_);
  held_.clear();
}

void Appender::place(Buffer& lines, std::uint64_t offset) {
  lines.align(File::kDirectBlockBytes, offset % File::kDirectBlockBytes);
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

// Fills the file's last block through the cache, and returns the rest.
std::string_view Appender::begin_bypass(File& direct, std::string_view lines) {
  const std::size_t head = -end() % File::kDirectBlockBytes;
  write(lines.substr(0, head));
  // Or a power failure could keep the later bytes, and leave zeros for those still in the cache.
  // Not through file_, where it would use up the report of a failure that a checkpoint's sync must get.
  direct.sync();
  is_bypassing_ = true;
  return lines.substr(head);
}

std::string_view Appender::prepend_held(Buffer& lines) const {
  char* const start = lines.data() - held_.size();
  return {start, held_.copy(start, held_.size()) + lines.size()};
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
