#pragma once
#include <set>

#include "keyless_tables.h"
#include "rowcast/input/input.h"

namespace rowcast {

// Finds the changes that a producer has repeated, which would add versions to a copy that keeps old rows.
// It shares the memory of recent changes with the tables that have no key.
class RepeatFilter {
 public:
  explicit RepeatFilter(KeylessTables& keyless) : keyless_(keyless) {}

  // Each row and each TRUNCATE must pass through one of these once, and counts as applied from then on.
  [[nodiscard]] bool is_new_row(const ParsedChange& change, const InputMessage& message);
  [[nodiscard]] bool is_new_snapshot_row(const ParsedChange& change, const InputMessage& message);
  [[nodiscard]] bool is_new_truncation(const ParsedChange& change, const InputMessage& message);

 private:
  KeylessTables& keyless_;
  std::map<std::string, std::uint64_t, std::less<>> last_change_;  // It is 0 where that has no identity.
  std::set<TableName> unidentified_;                               // Some of their changes had none.
};

}  // namespace rowcast
