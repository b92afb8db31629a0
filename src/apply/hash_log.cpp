#include "hash_log.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

constexpr std::size_t kHashDigits = 16;

}  // namespace

HashLog::HashLog(sql::MetadataTable& metadata, std::string name, std::uint64_t most_pages)
    : metadata_(metadata),
      name_(std::move(name)),
      most_pages_(most_pages),
      count_(parse_integer<std::uint64_t>(metadata.read(name_)).value_or(0)) {}

std::string HashLog::entry_of(std::uint64_t page) const {
  return fmt::format("{}#{}", name_, page % most_pages_);
}

std::vector<std::uint64_t> HashLog::load() {
  std::vector<std::uint64_t> hashes;
  const std::uint64_t pages = (count_ + kPageHashes - 1) / kPageHashes;
  for (std::uint64_t page = pages - std::min(pages, most_pages_); page < pages; ++page) {
    const std::string digits = metadata_.read(entry_of(page));
    for (std::size_t at = 0; at + kHashDigits <= digits.size(); at += kHashDigits)
      std::from_chars(&digits[at], &digits[at] + kHashDigits, hashes.emplace_back(), 16);
  }
  return hashes;
}

void HashLog::append(std::uint64_t hash) {
  const auto [page, is_new] = changed_.try_emplace(count_ / kPageHashes % most_pages_);
  if (count_ % kPageHashes == 0) {
    page->second.clear();
  } else if (is_new) {
    page->second = metadata_.cached(entry_of(page->first));
  }
  fmt::format_to(std::back_inserter(page->second), "{:016x}", hash);
  ++count_;
}

void HashLog::clear() {
  for (std::uint64_t page = 0; page * kPageHashes < count_ && page < most_pages_; ++page)
    changed_[page].clear();
  count_ = 0;
}

void HashLog::save(std::vector<sql::TargetStatement>& statements) {
  if (changed_.empty()) return;
  for (auto& [page, digits] : std::exchange(changed_, {})) {
    if (digits != metadata_.cached(entry_of(page)))
      statements.push_back(metadata_.upsert(entry_of(page), std::move(digits)));
  }
  statements.push_back(metadata_.upsert(name_, std::to_string(count_)));
}

}  // namespace rowcast
