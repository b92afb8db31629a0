#pragma once
#include "rowcast/mysql/table_reader.h"

namespace rowcast {

// How far the stream that a snapshot runs beside has come.
struct StreamPlace {
  const Position& position;
  std::uint64_t groups_passed;
};

enum class Consumer { kMessages, kCopy };

// What has been read of a table before its turn.
struct TableHead {
  ReadableTable table;
  std::optional<SnapshotChunk> chunk;  // These are its first rows, as they are at the stream's place.
  bool rows_follow = false;
};

// Finds out whether a chunk that ends its table is followed by rows of others. Debezium marks the very last.
class LaterRows {
 public:
  // With so many tables to come, the snapshot is taken to have more rows.
  static constexpr std::size_t kMostTables = 64;

  // The search starts from the end, so that one answer serves all the tables before.
  bool follow(const SnapshotChunk& chunk, const std::vector<TableName>& later, TableReader& reader) {
    if (!chunk.is_last || chunk.rows.count() == 0) return false;
    if (later.size() >= kMostTables || std::ranges::count(later, found_) > 0) return true;
    const auto found = std::find_if(later.rbegin(), later.rend(),
                                    [&](const TableName& name) { return reader.has_rows(name); });
    if (found != later.rend()) found_ = *found;
    return found != later.rend();
  }

 private:
  TableName found_;
};

}  // namespace rowcast
