#include "rowcast/io/spill_file.h"

#include <algorithm>
#include <filesystem>

namespace rowcast {

std::uint64_t SpillFile::append(std::string_view bytes) {
  if (!file_)
    file_ =
        File::temporary(directory_.empty() ? std::filesystem::temp_directory_path().string() : directory_);
  file_->write(bytes);
  return std::exchange(size_, size_ + bytes.size());
}

void SpillFile::truncate(std::uint64_t size) {
  if (!file_ || size >= size_) return;
  file_->truncate(size);
  size_ = size;
  read_offset_ = std::min(read_offset_, size);
}

void SpillFile::clear() {
  file_.reset();
  size_ = 0;
  read_offset_ = 0;
}

void SpillFile::read_at(std::uint64_t offset, std::size_t count, Buffer& out) const {
  if (file_) file_->append_to(out, offset, count);
}

std::size_t SpillFile::read_some_at(std::uint64_t offset, char* into, std::size_t most) const {
  return file_ && offset < size_ ? file_->read_at(offset, into, most) : 0;
}

void SpillFile::read_next(std::size_t count, Buffer& out) {
  read_at(read_offset_, count, out);
  read_offset_ += count;
}

}  // namespace rowcast
