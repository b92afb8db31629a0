#pragma once
#include <optional>

#include "held_changes.h"
#include "rowcast/chunk/chunk.h"
#include "rowcast/mysql/table_reader.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/row/row_cursor.h"

namespace rowcast {

// Where and under which numbers messages stand that no event has caused.
struct Stamp {
  Coordinates at;
  std::uint64_t schema_id = 0;
  std::uint64_t first_seqno = 0;
  std::uint64_t first_unseen_seqno = UINT64_MAX;  // The rows may have missed the cascades from here on.
};

// It has the clock's time, and borrows from the stamp.
Envelope snapshot_envelope(const Stamp& stamp);
// Gives the chunk its own copy of such an envelope.
const Envelope* store_snapshot_envelope(Envelope envelope, Chunk& chunk);

// Puts the markers and rows of one table's snapshot into chunks.
class SnapshotCutter {
 public:
  struct Request {
    std::optional<std::string> comment;
    bool has_condition = false;
    // If it has this key's columns, a row that a column rule hides gives a delete of that key.
    std::vector<std::size_t> deleted_key;
  };
  // The marks of the first and last row that one reading gives, and of the others.
  struct Marks {
    SnapshotMark first = SnapshotMark::kRequested;
    SnapshotMark last = SnapshotMark::kRequested;
    SnapshotMark other = SnapshotMark::kRequested;
  };

  // The filter's column rules hold. Its table rules do not, since the table has been asked for.
  SnapshotCutter(const std::shared_ptr<const Plan>& plan, const PipelineConfig& config, Request request);

  // Dates and numbers the messages that follow.
  void stamp(Stamp stamp);
  void add_marker(SnapshotEdge edge, Chunk& chunk);

  // `left_out` is empty, or says for each row whether to pass over it.
  void begin_rows(PackedRows rows, const Marks& marks, std::vector<bool> left_out = {});
  // Adds those rows until they end, and returns true, or until the chunk has `full_bytes`.
  bool add_rows(Chunk& chunk, std::size_t full_bytes);
  [[nodiscard]] std::uint64_t rows_added() const { return rows_added_; }

  // Adds a change of the stream that has been held back.
  void add_held(const HeldChanges::Held& held, Chunk& chunk);

 private:
  bool split_next_row();
  void turn_into_delete(RowMap& row);

  const Plan& plan_;
  std::shared_ptr<const ChunkTable> table_;
  std::unique_ptr<RowFilter> filter_;
  Request request_;
  Stamp stamp_;
  Envelope envelope_;

  std::shared_ptr<const PackedRows> rows_;
  Marks marks_;
  std::vector<bool> left_out_;
  std::optional<RowCursor> cursor_;
  std::size_t rows_split_ = 0;
  std::uint64_t rows_added_ = 0;
  RowSlot slot_;
  std::vector<Cell> key_cells_;
  bool has_row_ = false;  // The slot holds the next row.
};

}  // namespace rowcast
