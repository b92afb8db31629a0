#pragma once
#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "rowcast/binlog/group_tracker.h"
#include "rowcast/chunk/arena.h"
#include "rowcast/chunk/chunk_table.h"
#include "rowcast/row/row_cursor.h"
#include "rowcast/schema/statement.h"

namespace rowcast {

// Consecutive rows of one rows event, or of one snapshot.
struct RowRun {
  const ChunkTable* table = nullptr;
  const std::vector<RowMap>* chunk_rows = nullptr;
  std::size_t first = 0;
  std::size_t count = 0;
  // This many of the first rows were delivered by an earlier run, or are held back for a copy's snapshot. A
  // stateful format still has to count them.
  std::size_t delivered_before = 0;
  // Where the group that commits the rows starts. It is null in a snapshot.
  const Coordinates* committed_at = nullptr;
  bool checks_foreign_keys = true;  // Otherwise a row may refer to a parent that does not exist.

  [[nodiscard]] std::span<const RowMap> rows() const { return std::span(*chunk_rows).subspan(first, count); }
};

struct CascadeGraph;

// Rows whose change has cascaded to other rows, which the binlog lacks. Only a SQL copy gets them, whether or
// not the filter lets them pass, and it writes none of them. Those that pass follow in a run of their own.
struct CascadeRun {
  RowRun run;
  std::shared_ptr<const CascadeGraph> graph;
};

struct SchemaChange {
  DdlChange change;
  std::string sql;
};

// The table in these two has no columns if they are unknown.
struct Truncation {
  std::shared_ptr<const Table> table;
};
struct Repartition {
  std::shared_ptr<const Table> table;
  PartitionChange change;
};

// Comes before the first and after the last row of a table's snapshot. The stream goes on in between.
struct SnapshotMarker {
  SnapshotEdge edge;
  std::shared_ptr<const Table> table;
};

struct Heartbeat {};

struct Change {
  using Content =
      std::variant<RowRun, CascadeRun, SchemaChange, Truncation, Repartition, SnapshotMarker, Heartbeat>;

  template <typename Kind>
  Change(const Envelope* shared, Kind&& what) : envelope(shared), content(std::forward<Kind>(what)) {}

  const Envelope* envelope;
  Content content;

  // The number of its `index`-th row, or its own if it has no rows.
  [[nodiscard]] std::uint64_t seqno(std::size_t index = 0) const;
  // Within a catch block, throws the failure again with this change's place in the binlog.
  [[noreturn]] void rethrow_located() const;
};

// Committed changes in order. It owns all that they refer to, so any one thread at a time may use it.
class Chunk {
 public:
  Chunk() = default;
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  // Empties it for use as the chunk with this number. Numbers rise from 1.
  void reset(std::uint64_t number);

  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] std::span<const Change> changes() const { return changes_; }
  [[nodiscard]] std::span<Change> changes() { return changes_; }
  [[nodiscard]] bool empty() const { return changes_.empty(); }
  // About how much memory its contents take.
  [[nodiscard]] std::size_t bytes() const {
    return arena_.size() + shared_bytes_ + rows_.size() * sizeof(RowMap) + changes_.size() * sizeof(Change);
  }

  // What these return lasts until reset(). An envelope's views must already last as long.
  [[nodiscard]] const Envelope* store(const Envelope& envelope);
  [[nodiscard]] const Group& store(const Group& group);
  [[nodiscard]] Bytes store(Bytes bytes) { return arena_.copy(bytes); }
  [[nodiscard]] std::string_view store(std::string_view text) { return as_text(store(as_bytes(text))); }
  // Keeps something alive that runs, rows or envelopes point to. `bytes` of it count towards bytes().
  void share(std::shared_ptr<const void> owner, std::size_t bytes);

  // Copies the row's cells, whose values the chunk must already own. The result lasts until the next row.
  RowMap& add_row(const RowMap& row) {
    RowMap& added = rows_.emplace_back(row);
    added.before = arena_.copy(row.before);
    added.after = arena_.copy(row.after);
    return added;
  }
  // Splits the cursor's next row in place. The chunk must own its event, which must only need splitting.
  RowMap& add_next_row(RowCursor& cursor) {
    RowMap& added = rows_.emplace_back();
    cursor.split_next(arena_.room_for<Cell>(cursor.cells_per_row()), added);
    return added;
  }
  // Copies the row's cells and their values.
  RowMap& add_row_and_values(const RowMap& row);

  // Starts a run at the next row, of a table that the chunk shares. Its rows count for nothing until add()
  // gets it.
  [[nodiscard]] RowRun open_run(const ChunkTable& table) const { return {&table, &rows_, rows_.size()}; }
  template <typename Content>
  void add(const Envelope* envelope, Content&& content) {
    changes_.emplace_back(envelope, std::forward<Content>(content));
  }

 private:
  std::span<const Cell> store_image(std::span<const Cell> image);

  std::uint64_t number_ = 1;
  std::vector<Change> changes_;
  std::vector<RowMap> rows_;
  Arena arena_;
  std::uint64_t envelopes_ = 0;
  std::deque<Group> groups_;  // They stay through reset(), so that their strings keep their room.
  std::size_t groups_in_use_ = 0;
  std::vector<std::shared_ptr<const void>> shared_;
  std::size_t shared_bytes_ = 0;
};

}  // namespace rowcast
