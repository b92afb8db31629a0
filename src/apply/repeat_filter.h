#pragma once
#include <set>

#include "keyless_tables.h"
#include "rowcast/input/input.h"

namespace rowcast {

// Finds the changes that a producer has repeated, which would add versions to a copy that keeps old rows, or
// would cascade to rows that came later. It shares the memory of recent changes with the tables that have no
// key.
class RepeatFilter {
 public:
  explicit RepeatFilter(KeylessTables& keyless) : keyless_(keyless) {}

  // Each row and each TRUNCATE must pass through one of these once, and counts as applied from then on.
  [[nodiscard]] bool is_new_row(const ParsedChange& change, const InputMessage& message);
  [[nodiscard]] bool is_new_snapshot_row(const ParsedChange& change, const InputMessage& message);
  [[nodiscard]] bool is_new_truncation(const ParsedChange& change, const InputMessage& message);
  // Making a table ends the memory of its earlier changes, which must not include the row that it is made
  // for.
  void keep_last_row(const TableName& table, const InputMessage& message);
  // A tombstone has no identity, and is a repeat if the delete before it was.
  [[nodiscard]] bool is_new_tombstone(const InputMessage& message) {
    return !stream_of(message).is_repeating;
  }
  // Call it before a commit, since a later run knows of no doubts.
  void settle_doubts();

 private:
  struct Stream {
    std::uint64_t last_change = 0;  // It is 0 if that had no identity.
    bool is_repeating = false;      // The last row was a repeat.
    std::string name;
    // These were just emptied by what may have been a repeat. If so, the changes that follow are repeats too,
    // and must be applied again.
    std::map<TableName, std::uint64_t> doubtful;  // Each has the hash of its TRUNCATE's time.
  };

  Stream& stream_of(const InputMessage& message);
  void assume_repeats(Stream& stream);

  KeylessTables& keyless_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::set<TableName> unidentified_;  // Some of their changes had no identity.
};

}  // namespace rowcast
