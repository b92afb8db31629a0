#include "spool.h"

#include <algorithm>

namespace rowcast {
namespace {

// Once there is a file, the buffer only gathers writes and reads, and is best kept within the cache.
constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

}  // namespace

void Spool::append(Record record, Bytes body) {
  record.size = static_cast<std::uint32_t>(body.size());
  buffer_.append(std::string_view(reinterpret_cast<const char*>(&record), sizeof record));
  if (buffer_.size() + body.size() <= (file_.empty() ? config_->memory_bytes : kBlockBytes)) {
    buffer_.append(body);
    return;
  }
  spill();
  file_.append(as_text(body));
}

void Spool::spill() {
  file_.append(buffer_.text());
  buffer_.reset(2 * kBlockBytes);
}

void Spool::truncate(std::uint64_t size) {
  if (size < file_.size()) file_.truncate(size);
  buffer_.truncate(size - file_.size());
}

void Spool::clear() {
  buffer_.reset(2 * config_->memory_bytes);
  if (!file_.empty()) file_.clear();
}

void Spool::shrink_to_fit() {
  Buffer fitted;
  fitted.append(buffer_.text());
  buffer_ = std::move(fitted);
}

void Spool::start_reading() {
  if (!file_.empty()) spill();
  file_.rewind();
  buffer_read_ = 0;
}

bool Spool::next(Record& record, Bytes& body) {
  if (buffer_read_ == buffer_.size() && file_.unread_bytes() == 0) return false;
  fill(sizeof record);
  record = load<Record>(buffer_.data() + buffer_read_);
  buffer_read_ += sizeof record;
  fill(record.size);
  body = buffer_.bytes().subspan(buffer_read_, record.size);
  buffer_read_ += record.size;
  return true;
}

void Spool::fill(std::size_t count) {
  if (buffer_.size() - buffer_read_ >= count) return;
  buffer_.drop_front(std::exchange(buffer_read_, 0));
  const std::size_t wanted = std::max<std::uint64_t>(
      count - buffer_.size(), std::min<std::uint64_t>(file_.unread_bytes(), kBlockBytes));
  file_.read_next(wanted, buffer_);
}

}  // namespace rowcast
