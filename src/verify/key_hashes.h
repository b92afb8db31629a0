#pragma once
#include <span>
#include <unordered_set>

#include "rowcast/io/sqlite.h"

namespace rowcast {

// A set of hashes that takes a few megabytes of memory at any size. The rest is in a temporary file.
class KeyHashes {
 public:
  // Returns how many of them are new.
  std::uint64_t insert(std::span<const std::uint64_t> hashes);
  // Returns those of them that it holds.
  [[nodiscard]] std::unordered_set<std::uint64_t> among(std::span<const std::uint64_t> hashes);
  void clear() { file_.reset(); }

 private:
  void run(const std::string& sql, const std::function<void(SqliteConnection::Row&)>& visit = {});

  std::unique_ptr<SqliteConnection> file_;
};

}  // namespace rowcast
