#pragma once
#include <memory>
#include <string>
#include <vector>

#include "rowcast/base/counters.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/row/filter.h"
#include "rowcast/row/row_cursor.h"
#include "spool.h"

namespace rowcast {

// All that one table's rows need between the binlog and the producer, for one definition of it.
struct Target {
  std::shared_ptr<const Plan> plan;
  std::unique_ptr<RowFilter> filter;  // Null if every row passes.
  std::unique_ptr<TableSink> sink;
  std::uint64_t last_holder = 0;  // The serial of the last transaction that took a share in it.
  Counter* rows_sent = nullptr;   // The watcher's, once it has been told of a row.

  // The generated columns that are published, if the server may leave them out of a full row image.
  std::vector<std::size_t> omissible_columns;

  // Fills `slot` with the next row that passes.
  bool next_row(RowCursor& cursor, RowSlot& slot) const {
    while (cursor.next(slot)) {
      if (!filter || filter->includes(slot.row)) return true;
    }
    return false;
  }
};

// A message that is not a row. It goes out before the transaction's rows.
struct Notice {
  std::optional<DdlChange> change;                  // Empty where `table` has lost or gained rows wholesale.
  std::shared_ptr<const Table> table;               // With no columns if they are unknown.
  std::optional<PartitionChange> partition_change;  // Empty for a TRUNCATE.
  std::string sql;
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
  std::vector<std::shared_ptr<Target>> targets;  // Keeps those in the spool alive through later DDL.
  std::vector<Notice> notices;

  [[nodiscard]] bool empty() const { return row_events == 0 && notices.empty(); }

  void drop_rows() {
    spool.clear();
    row_events = 0;
    targets.clear();
  }

  void clear() {
    drop_rows();
    notices.clear();
  }
};

}  // namespace rowcast
