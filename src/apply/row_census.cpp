#include "row_census.h"

namespace rowcast {

void RowCensus::turn_to(const std::shared_ptr<const Plan>& plan, std::uint64_t version) {
  version_ = version;
  auto target = rows_.target_of(*plan);
  if (plan == plan_ && target == target_) return;
  plan_ = plan;
  KeylessRows::Columns columns = rows_.sent_columns(*plan);
  for (std::size_t i = 0; target == target_ && i < columns.size(); ++i)
    columns[i] = std::max(columns[i], columns_[i]);
  if (target == target_ && columns == columns_) return;
  target_ = std::move(target);
  columns_ = std::move(columns);
  is_loaded_ = false;
  if (rows_.has_cancels(*plan)) load();
}

bool RowCensus::has(Image image) {
  if (!is_loaded_) load();
  const std::uint64_t hash = hash_of(image, {});
  if (count_of(hash) > 0) return true;
  const bool is_first_miss = !is_confirmed_;
  confirm();
  if (count_of(hash) > 0) return true;
  if (!is_first_miss && !has_inexact_hashes_) return false;
  const bool is_there = rows_.has(*plan_, image, version_);
  has_inexact_hashes_ |= is_there;
  return is_there;
}

std::uint64_t RowCensus::add(Image image, Image fallback) {
  if (!is_loaded_) return 1;
  const std::uint64_t hash = hash_of(image, fallback);
  if (count_of(hash) < 0) confirm();
  const std::int64_t orphans = has_inexact_hashes_ ? 0 : std::max<std::int64_t>(0, -count_of(hash));
  const std::int64_t times = std::min<std::int64_t>(1 + orphans, sql::kVersionStep);
  note(hash, times);
  return times;
}

void RowCensus::remove(Image image) { note(hash_of(image, {}), -1); }

std::uint64_t RowCensus::hash_of(Image image, Image fallback) {
  return rows_.hash_of(*plan_, image, fallback, columns_);
}

std::int64_t RowCensus::count_of(std::uint64_t hash) const {
  const auto found = counts_.find(hash);
  return found == counts_.end() ? 0 : found->second;
}

void RowCensus::note(std::uint64_t hash, std::int64_t change) {
  entries_ += std::abs(change);
  if ((counts_[hash] += change) == 0) counts_.erase(hash);
}

void RowCensus::load() {
  counts_.clear();
  entries_ = 0;
  rows_.list_log(*plan_, columns_, version_,
                 [&](std::uint64_t hash, bool cancels) { note(hash, cancels ? -1 : 1); });
  is_loaded_ = true;
}

void RowCensus::confirm() {
  if (!std::exchange(is_confirmed_, true) && rows_.log_size(*plan_, version_) != entries_) load();
}

}  // namespace rowcast
