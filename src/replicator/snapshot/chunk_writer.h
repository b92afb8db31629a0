#pragma once
#include "rowcast/delivery/producer.h"
#include "rowcast/mysql/table_reader.h"
#include "rowcast/row/filter.h"
#include "rowcast/row/row_cursor.h"

namespace rowcast {

// For messages that no event has caused. It has the clock's time, and borrows from `at`.
Envelope snapshot_envelope(const Coordinates& at, std::uint64_t schema_id, std::uint64_t first_seqno);

// Hands one table's snapshot to a producer.
class ChunkWriter {
 public:
  // The marks of the first and last row that a chunk gives, and of the others.
  struct Marks {
    SnapshotMark first = SnapshotMark::kRequested;
    SnapshotMark last = SnapshotMark::kRequested;
    SnapshotMark other = SnapshotMark::kRequested;
  };

  // The filter's column rules hold. Its table rules do not: the table has been asked for.
  ChunkWriter(std::shared_ptr<const Plan> plan, const Filter& filter, const Transforms& transforms,
              Producer& producer, std::optional<std::string> comment, bool has_condition = false);

  // Dates the messages that follow, and numbers them from `first_seqno` on.
  void stamp(const Coordinates& at, std::uint64_t schema_id, std::uint64_t first_seqno);
  void send_edge(SnapshotEdge edge);
  // Returns how many it sent.
  std::uint64_t send_rows(const PackedRows& rows, const Marks& marks,
                          const std::function<bool(const RowMap&)>& keeps);

 private:
  std::shared_ptr<const Plan> plan_;
  Producer& producer_;
  std::unique_ptr<RowFilter> filter_;
  std::unique_ptr<TableSink> sink_;
  std::optional<std::string> comment_;
  bool has_condition_;
  Coordinates at_;
  Envelope envelope_;
  RowSlot slots_[2];
};

}  // namespace rowcast
