#include "key_hashes.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/text.h"

namespace rowcast {
namespace {

// SQLite's integers have a sign. In their order, each of its pages is visited once.
std::vector<std::int64_t> sorted_integers(std::span<const std::uint64_t> hashes) {
  std::vector<std::int64_t> integers(hashes.begin(), hashes.end());
  std::ranges::sort(integers);
  return integers;
}

}  // namespace

void KeyHashes::run(const std::string& sql, const std::function<void(SqliteConnection::Row&)>& visit) {
  try {
    if (!file_) {
      file_ = std::make_unique<SqliteConnection>("", SqliteConnection::Access::kReadWrite);
      file_->run(
          "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; CREATE TABLE keys (hash INTEGER PRIMARY "
          "KEY)");
    }
    file_->run(sql, visit);
  } catch (const SqliteError& failure) {
    throw Error(
        "Cannot keep a table's keys in a temporary file: {}. Set TMPDIR to a directory with more room.",
        failure.what());
  }
}

std::uint64_t KeyHashes::insert(std::span<const std::uint64_t> hashes) {
  if (hashes.empty()) return 0;
  run(fmt::format("INSERT OR IGNORE INTO keys VALUES ({})", fmt::join(sorted_integers(hashes), "),(")));
  return file_->changed_rows();
}

std::unordered_set<std::uint64_t> KeyHashes::among(std::span<const std::uint64_t> hashes) {
  std::unordered_set<std::uint64_t> held;
  run(fmt::format("SELECT hash FROM keys WHERE hash IN ({})", fmt::join(sorted_integers(hashes), ",")),
      [&](const SqliteConnection::Row& row) {
        held.insert(parse_integer<std::int64_t>(row.at(0).value_or("")).value_or(0));
      });
  return held;
}

}  // namespace rowcast
