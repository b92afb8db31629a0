#include "touch_log.h"

namespace rowcast {
namespace {

constexpr std::size_t kMostTouchBytes = std::size_t{4} << 20;

std::size_t footprint(const KeyLiterals& key) {
  std::size_t bytes = sizeof(KeyLiterals);
  for (const std::string& part : key) bytes += sizeof(std::string) + part.size();
  return bytes;
}

}  // namespace

void TouchLog::note(const Coordinates& group, const KeyLiterals& key, bool is_whole) {
  bytes_ += footprint(key);
  if (is_spoilt_ || bytes_ > kMostTouchBytes) return spoil();
  if (transactions_.empty() || transactions_.back().start != group) transactions_.push_back({group, {}});
  transactions_.back().keys.emplace_back(key, is_whole);
}

void TouchLog::note_cascade(const Coordinates& group, std::uint64_t seqno) {
  if (is_spoilt_) return;
  if (transactions_.empty() || transactions_.back().start != group) transactions_.push_back({group, {}});
  if (transactions_.back().first_cascade != UINT64_MAX) return;
  transactions_.back().first_cascade = seqno;
  if ((bytes_ += sizeof(Touched)) > kMostTouchBytes) spoil();
}

std::uint64_t TouchLog::first_cascade() const {
  std::uint64_t first = UINT64_MAX;
  for (const Touched& transaction : transactions_) first = std::min(first, transaction.first_cascade);
  return first;
}

// The last few transactions of this table include those of them that are among the server's last few.
TouchLog::Touches TouchLog::missed_by(const Coordinates& end, std::uint64_t unsure) {
  const auto before_end = static_cast<std::uint64_t>(
      std::ranges::lower_bound(transactions_, end, {}, &Touched::start) - transactions_.begin());
  for (std::uint64_t seen = before_end - std::min(before_end, unsure); seen > 0; --seen) {
    for (const auto& touch : transactions_.front().keys) bytes_ -= footprint(touch.first);
    if (transactions_.front().first_cascade != UINT64_MAX) bytes_ -= sizeof(Touched);
    transactions_.pop_front();
  }
  Touches touches;
  for (const Touched& transaction : transactions_) {
    for (const auto& [key, is_whole] : transaction.keys) touches[key] = is_whole;
  }
  return touches;
}

}  // namespace rowcast
