#pragma once
#include <memory>
#include <string>
#include <vector>

#include "rowcast/base/counters.h"
#include "rowcast/chunk/chunk.h"
#include "rowcast/row/filter.h"
#include "rowcast/row/row_cursor.h"
#include "spool.h"

namespace rowcast {

// All that one table's rows need between the binlog and a chunk, for one definition of it.
struct CapturedTable : ChunkTable, std::enable_shared_from_this<CapturedTable> {
  using ChunkTable::ChunkTable;

  std::unique_ptr<RowFilter> filter;  // Null if every row passes.
  std::uint64_t last_holder = 0;      // The serial of the last transaction that took a share in it.
  std::uint64_t last_chunk = 0;       // The number of the last chunk that did.
  Counter* rows_sent = nullptr;       // Its metric, from its first row on.

  // The generated columns that are published, if the server may leave them out of a full row image.
  std::vector<std::size_t> omissible_columns;

  // If it is set, the rows are not to be written, and only tell a copy where cascades start.
  std::shared_ptr<const CascadeGraph> cascades;

  // Fills `into` with the next row that passes.
  bool next_row(RowCursor& cursor, RowSlot& into) const {
    while (cursor.next(into)) {
      if (!filter || filter->includes(into.row)) return true;
    }
    return false;
  }
};

// A schema change, a TRUNCATE or a change of partitions. It goes out before the transaction's rows.
struct StatementChange {
  Change::Content content;
  std::uint64_t offset = 0;
  std::uint32_t timestamp = 0;
  std::uint32_t thread_id = 0;
};

// What a group has to deliver if it commits. Each spooled rows event has a row that passes the filter, so the
// last row of the last one is the commit.
struct Transaction {
  explicit Transaction(const SpoolConfig& config) : spool(config) {}

  Spool spool;
  std::uint64_t row_events = 0;
  std::vector<std::shared_ptr<CapturedTable>> tables;  // Keeps those in the spool alive through later DDL.
  std::vector<StatementChange> statement_changes;

  [[nodiscard]] bool empty() const { return row_events == 0 && statement_changes.empty(); }

  void drop_rows() {
    spool.clear();
    row_events = 0;
    tables.clear();
  }

  void clear() {
    drop_rows();
    statement_changes.clear();
  }
};

}  // namespace rowcast
