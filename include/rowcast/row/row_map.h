#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "rowcast/binlog/gtid.h"
#include "rowcast/binlog/rows_event.h"
#include "rowcast/row/plan.h"

namespace rowcast {

// Where and when a change happened. All rows of one event share it.
struct Envelope {
  std::uint64_t serial = 0;  // Differs whenever another field does, so that formats can cache their text.
  std::uint32_t timestamp = 0;
  std::optional<std::uint64_t> xid;
  std::string_view file;
  std::uint64_t offset = 0;
  const Gtid* gtid = nullptr;
  std::uint32_t server_id = 0;
  std::optional<std::uint32_t> thread_id;
  std::uint64_t schema_id = 0;
  std::optional<std::string_view> query;  // The client's bytes, which need not be valid UTF-8.
  // A change's number in the whole stream is this plus its xoffset. It rises across restarts, and a replayed
  // change keeps it.
  std::uint64_t first_seqno = 0;
  std::uint64_t begin_offset = 0;    // This is where the transaction's BEGIN lies.
  std::uint64_t commit_time_us = 0;  // This is the time at the original source, if the binlog has it.
  // This is when the change took effect: its commit, as exactly as the binlog tells, or a snapshot's reading.
  std::int64_t effective_time_us = 0;
  bool is_snapshot = false;
  bool has_condition = false;  // The snapshot is of only some of the rows.
  // A snapshot's rows may have been read before the cascades from this seqno on.
  std::uint64_t first_unseen_seqno = UINT64_MAX;
  // A snapshot's messages carry the comment of its bootstrap request.
  std::optional<std::string_view> comment;
};

// Where a row that was read from a table stands in its snapshot. Such a row is an insert in no transaction:
// it has no xid and never commits, and its envelope has the clock's time and the stream's position.
enum class SnapshotMark : std::uint8_t {
  kNone,       // It comes from the binlog.
  kRequested,  // Any row of a bootstrap. The rest are for the initial snapshot; the first that fits holds.
  kLast,
  kFirst,
  kLastOfTable,
  kFirstOfTable,
  kInitial,
};

enum class SnapshotEdge : std::uint8_t { kStart, kComplete };

// One column of one row image, still in the binlog's encoding. Buffer::kSlack readable bytes follow a value.
struct Cell {
  enum class State : std::uint32_t { kValue, kNull, kAbsent };

  const std::uint8_t* data = nullptr;
  std::uint32_t size = 0;
  State state = State::kAbsent;
};

// A column's cell in the first of two images that has it, or null. Either may be empty.
inline const Cell* cell_in(std::span<const Cell> image, std::span<const Cell> fallback, std::size_t column) {
  for (const std::span<const Cell> cells : {image, fallback}) {
    if (!cells.empty() && cells[column].state != Cell::State::kAbsent) return &cells[column];
  }
  return nullptr;
}

// A view of one row change. It owns nothing.
struct RowMap {
  const Plan* plan = nullptr;
  const Envelope* envelope = nullptr;
  RowKind kind = RowKind::kInsert;
  std::span<const Cell> before;  // One cell for each of the table's columns; empty for an insert.
  std::span<const Cell> after;   // Empty for a delete.
  std::uint64_t xoffset = 0;
  std::uint32_t index_in_event = 0;
  bool more_in_event = false;  // The next row is of the same event, and no checkpoint is due before it.
  bool commit = false;
  SnapshotMark snapshot = SnapshotMark::kNone;
};

// A column's latest cell: the new one, or else the old.
inline const Cell& data_cell(const RowMap& row, std::size_t column) {
  const bool has_new =
      !row.after.empty() && (row.before.empty() || row.after[column].state != Cell::State::kAbsent);
  return has_new ? row.after[column] : row.before[column];
}

}  // namespace rowcast
