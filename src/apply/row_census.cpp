#include "row_census.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "rowcast/base/text.h"

namespace rowcast {

void RowCensus::begin_change(const std::shared_ptr<const Plan>& plan, std::uint64_t version) {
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
  if (!rows_.select(*plan, "1", fmt::format("{} LIMIT 1", kind_.cancel_mark)).empty()) load();
}

bool RowCensus::has(Image image) {
  if (!is_loaded_) load();
  const std::uint64_t hash = hash_of(image, {});
  if (count_of(hash) > 0) return true;
  const bool is_first_miss = !is_confirmed_;
  confirm();
  if (count_of(hash) > 0) return true;
  if (!is_first_miss && !has_inexact_hashes_) return false;
  const bool is_there = ask_target_for(image);
  has_inexact_hashes_ |= is_there;
  return is_there;
}

std::uint64_t RowCensus::add(Image image, Image fallback) {
  if (!is_loaded_) return 1;
  const std::uint64_t hash = hash_of(image, fallback);
  if (count_of(hash) < 0) confirm();
  const std::int64_t orphans = has_inexact_hashes_ ? 0 : std::max<std::int64_t>(0, -count_of(hash));
  const std::int64_t times = std::min<std::int64_t>(1 + orphans, sql::kVersionStep);
  adjust(hash, times);
  return times;
}

void RowCensus::remove(Image image) { adjust(hash_of(image, {}), -1); }

std::uint64_t RowCensus::hash_of(Image image, Image fallback) {
  return rows_.hash_of(*plan_, image, fallback, columns_);
}

std::int64_t RowCensus::count_of(std::uint64_t hash) const {
  const auto found = counts_.find(hash);
  return found == counts_.end() ? 0 : found->second;
}

void RowCensus::adjust(std::uint64_t hash, std::int64_t change) {
  entries_ += std::abs(change);
  if ((counts_[hash] += change) == 0) counts_.erase(hash);
}

void RowCensus::load() {
  counts_.clear();
  entries_ = 0;
  constexpr int kPageRows = 200'000;
  for (std::optional<std::string> last = "0"; last;) {
    const KeylessRows::Hashes page = rows_.read_hashes(
        *plan_, columns_, kind_.log_order_column,
        fmt::format("{} ORDER BY {} LIMIT {}", entries_after(*last), kind_.log_order_column, kPageRows));
    for (const std::uint64_t hash : page.rows) adjust(hash, 1);
    for (const std::uint64_t hash : page.cancels) adjust(hash, -1);
    last = page.last_in_order;
  }
  is_loaded_ = true;
}

bool RowCensus::ask_target_for(Image image) {
  const sql::Rows marks = rows_.select(
      *plan_, kind_.cancel_mark,
      fmt::format("{} AND {}", rows_.dialect().was_there_before(version_), rows_.is_equal_to(*plan_, image)));
  return 2 * std::ranges::count_if(marks, [](const auto& row) { return row[0] == "0"; }) > std::ssize(marks);
}

std::string RowCensus::entries_after(const std::string& place) const {
  return fmt::format("{} > {} AND {}", kind_.log_order_column, place,
                     rows_.dialect().was_there_before(version_));
}

std::uint64_t RowCensus::count_entries() {
  const sql::Rows rows = rows_.select(*plan_, "count(*)", entries_after("0"));
  return rows.empty() ? 0 : parse_integer<std::uint64_t>(rows[0][0].value_or("")).value_or(0);
}

void RowCensus::confirm() {
  if (!std::exchange(is_confirmed_, true) && count_entries() != entries_) load();
}

}  // namespace rowcast
