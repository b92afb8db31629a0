#include "earlier_lines.h"

#include <fmt/format.h>

#include <cstring>

#include "record_lines.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"

namespace rowcast {

LineKind EarlierLines::kind_of(std::string_view line) const {
  return format_.kind_of(RecordLines::value_in(line));
}

std::size_t EarlierLines::hash_of(std::string_view line) const {
  return std::hash<std::string>()(format_.fingerprint(RecordLines::value_in(line)));
}

void EarlierLines::expect(std::uint64_t start, std::uint64_t end, const Resumption& resumption) {
  has_snapshot_ = resumption.has_snapshot;
  if (end > start) tail_.emplace(*file_, terminator_, start, end);
}

void EarlierLines::expect_snapshot_lines(std::string_view token) {
  const std::size_t dash = token.find('-');
  const auto start = parse_integer<std::uint64_t>(trim(token.substr(0, dash)));
  const auto end = parse_integer<std::uint64_t>(token.substr(dash + 1));
  if (!start || !end) return;
  for (FileTail lines(*file_, terminator_, *start, *end); !lines.exhausted();) {
    const std::uint64_t offset = lines.offset();
    keep_snapshot_line(lines.take_line(), offset);
  }
}

std::optional<std::uint64_t> EarlierLines::unreached() const {
  return tail_ ? std::optional(tail_->offset()) : std::nullopt;
}

std::string EarlierLines::token() const {
  return region_ ? fmt::format(" {}-{}", region_->start, region_->end) : "";
}

void EarlierLines::leave_file() {
  file_ = nullptr;
  region_.reset();
}

void EarlierLines::leave_out(const MessageBatch& batch, Buffer& lines) {
  std::string_view missing = lines.text();
  while (tail_ && !missing.empty()) match_in_order(missing);
  if (missing.size() < lines.size()) lines.drop_front(lines.size() - missing.size());

  // A consumer may empty its table when a snapshot starts, and then it needs every row.
  if (batch.starts_snapshot) forget_snapshot_rows();
  if (batch.is_snapshot && (!rows_.empty() || start_marker_ || complete_marker_))
    leave_out_snapshot_lines(lines);
  if (batch.starts_snapshot) start_marker_.reset();
  if (rows_.empty() && !start_marker_ && !complete_marker_) region_.reset();
}

void EarlierLines::match_in_order(std::string_view& lines) {
  const std::string_view line = lines.substr(0, lines.find(terminator_));
  if (kind_of(line) == LineKind::kHeartbeat) return lines.remove_prefix(line.size() + terminator_.size());
  const std::uint64_t offset = tail_->offset();
  const std::string_view present = tail_->take_line();
  const LineKind kind = kind_of(present);
  if (format_.same_value(RecordLines::value_in(line), RecordLines::value_in(present))) {
    lines.remove_prefix(line.size() + terminator_.size());
  } else if (kind == LineKind::kChange || (kind == LineKind::kChangeOrSnapshotRow && !has_snapshot_)) {
    log::warn(
        "The line at byte {} of {} does not match the change that is replayed there, so the changes from "
        "there on may repeat. Options that shape messages may have changed.",
        offset, file_->name());
    has_given_up_ = true;
    return tail_.reset();
  } else {
    keep_snapshot_line(present, offset);
  }
  if (tail_->exhausted()) tail_.reset();
}

void EarlierLines::keep_snapshot_line(std::string_view line, std::uint64_t offset) {
  const LineKind kind = kind_of(line);
  if (kind == LineKind::kChange || kind == LineKind::kHeartbeat) return;
  if (kind == LineKind::kSnapshotStart) {
    start_marker_ = hash_of(line);
  } else if (kind == LineKind::kSnapshotComplete) {
    complete_marker_ = hash_of(line);
  } else {
    rows_.insert(hash_of(line));
  }
  region_ = {region_ ? region_->start : offset, offset + line.size() + terminator_.size()};
}

void EarlierLines::leave_out_snapshot_lines(Buffer& lines) {
  char* kept_end = lines.data();
  for (std::string_view rest = lines.text(); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find(terminator_));
    const std::size_t size = line.size() + terminator_.size();
    rest.remove_prefix(size);
    if (has_snapshot_line(line)) continue;
    std::memmove(kept_end, line.data(), size);
    kept_end += size;
  }
  lines.end_at(kept_end);
}

bool EarlierLines::has_snapshot_line(std::string_view line) {
  // A row that has changed never comes again. After so many others, the snapshot has passed all earlier ones.
  constexpr std::size_t kMostRowsMissed = 200'000;
  const std::size_t hash = hash_of(line);
  if (hash == start_marker_) return true;
  if (hash == complete_marker_) {
    forget_snapshot_rows();
    return true;
  }
  if (const auto found = rows_.find(hash); found != rows_.end()) {
    rows_.erase(found);
    return true;
  }
  complete_marker_.reset();  // The marker must follow the last row, so it is written again.
  if (++rows_missed_ > kMostRowsMissed || kind_of(line) == LineKind::kSnapshotComplete)
    forget_snapshot_rows();
  return false;
}

void EarlierLines::forget_snapshot_rows() {
  rows_.clear();
  complete_marker_.reset();
}

}  // namespace rowcast
