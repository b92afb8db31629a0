#include "view_locator.h"

#include <algorithm>
#include <map>
#include <set>

#include "rowcast/input/mixed_hash.h"
#include "rowcast/row/value_text.h"

namespace rowcast {

ViewLocator::ViewLocator(HeldChanges& held, const Table& table) : held_(held) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].generated) columns_.push_back(i);
  }
  is_spoilt_.resize(columns_.size() + 1);
  earliest_.sums.resize(columns_.size() + 1);
}

bool ViewLocator::begin(const ReadView& view, std::uint64_t unsure) {
  constexpr std::size_t kMostSums = std::size_t{1} << 18;
  // Commits that overtake each other leave no single place, unless there is only one.
  const std::size_t most = view.visibility.commits_in_order ? kMostSums / is_spoilt_.size() + unsure : 2;
  Candidates found{earliest_};
  Coordinates transaction;
  for (std::uint64_t place = earliest_.place; place < held_.end();) {
    const HeldChanges::Held& change = held_.read(place);
    if (change.committed_at >= view.until) break;
    if (change.committed_at != transaction) {
      transaction = change.committed_at;
      found.push_back(found.back());
      if (transaction < view.visibility.end && found.size() > unsure + 1) found.pop_front();
      if (found.size() > most) return false;
    }
    const RowMap& row = change.row;
    add_image(*row.plan, row.before, {}, Sign::kRemoved, found.back().sums);
    add_image(*row.plan, row.after, row.before, Sign::kAdded, found.back().sums);
    found.back().place = place;
  }
  earliest_ = found.front();
  if (!first_rows_) first_candidates_ = found;
  candidates_ = std::move(found);
  rows_.assign(is_spoilt_.size(), 0);
  return true;
}

void ViewLocator::add_rows(const Plan& plan, const PackedRows& rows) {
  if (first_unseen()) return;
  RowSlot slot;
  for (RowCursor cursor(plan, rows.event(plan)); cursor.next(slot);)
    add_image(plan, slot.row.after, {}, Sign::kAdded, rows_);
}

bool ViewLocator::end() {
  if (first_rows_) {
    std::set<std::uint64_t> differences;
    for (const Candidate& each : candidates_) differences.insert(checksum(rows_) - checksum(each.sums));
    const std::uint64_t first = checksum(*first_rows_);
    std::erase_if(first_candidates_,
                  [&](const Candidate& each) { return !differences.contains(first - checksum(each.sums)); });
  } else {
    first_rows_ = rows_;
  }
  // Two candidates may differ only in columns that partial images have spoilt.
  std::map<std::uint64_t, std::uint64_t> whole_rows;
  return !first_candidates_.empty() && std::ranges::all_of(first_candidates_, [&](const Candidate& each) {
    return whole_rows.try_emplace(checksum(each.sums), each.sums.back()).first->second == each.sums.back();
  });
}

// Where the changes between two candidates cancel each other, either will do.
std::optional<std::uint64_t> ViewLocator::first_unseen() const {
  if (first_candidates_.empty()) return std::nullopt;
  const Candidate& first = first_candidates_.front();
  const bool are_alike =
      std::ranges::all_of(first_candidates_, [&](const Candidate& each) { return each.sums == first.sums; });
  return are_alike ? std::optional(first.place) : std::nullopt;
}

void ViewLocator::add_image(const Plan& plan, std::span<const Cell> image, std::span<const Cell> fallback,
                            Sign sign, Sums& sums) {
  if (image.empty()) return;
  const auto factor = static_cast<std::uint64_t>(sign);
  std::uint64_t whole_row = 1;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::size_t column = columns_[i];
    const Cell* const cell = column < image.size() ? cell_in(image, fallback, column) : nullptr;
    if (cell == nullptr) is_spoilt_[i] = is_spoilt_.back() = true;
    const Cell::State state = cell != nullptr ? cell->state : Cell::State::kAbsent;
    text_.reset(kKeptScratchBytes);
    if (state == Cell::State::kValue) append_value_text(plan.columns[column], *cell, text_);
    text_.append(static_cast<char>(state));
    const std::uint64_t hash = mixed(0, mixed(i, text_.text()));
    sums[i] += factor * hash;
    whole_row = mixed(hash, whole_row);
  }
  sums.back() += factor * whole_row;
}

std::uint64_t ViewLocator::checksum(const Sums& sums) const {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < sums.size(); ++i) total += is_spoilt_[i] ? 0 : sums[i];
  return total;
}

}  // namespace rowcast
