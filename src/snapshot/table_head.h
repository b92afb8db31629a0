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

// With so many tables to come, the snapshot is taken to have more rows.
constexpr std::size_t kMostLaterTables = 64;

// Whether the chunk ends its table, and the tables that come later have rows. Debezium marks the very last.
inline bool rows_follow(const SnapshotChunk& chunk, const std::vector<TableName>& later,
                        TableReader& reader) {
  if (!chunk.is_last || chunk.rows.count() == 0) return false;
  return later.size() >= kMostLaterTables ||
         std::ranges::any_of(later, [&](const TableName& name) { return reader.has_rows(name); });
}

}  // namespace rowcast
