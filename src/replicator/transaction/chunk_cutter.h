#pragma once
#include <algorithm>
#include <optional>
#include <utility>

#include "rowcast/binlog/group_tracker.h"
#include "rowcast/chunk/chunk.h"
#include "rowcast/replicator/metrics.h"
#include "transaction.h"

namespace rowcast {

// Splits committed transactions into numbered rows, and puts them into chunks.
class ChunkCutter {
 public:
  struct Commit {
    const Group* rows_group = nullptr;  // For an XA transaction, it is the PREPARE.
    const Group* commit_group = nullptr;
    std::optional<std::uint64_t> xid;
    std::uint64_t schema_id = 0;
    std::uint64_t rows_delivered = 0;  // An earlier run has delivered this many.
  };

  // `metrics` may be null.
  ChunkCutter(std::uint64_t next_seqno, PipelineMetrics* metrics)
      : next_seqno_(next_seqno), metrics_(metrics) {}

  // The transaction and the groups must stay as they are until cut() has returned true.
  void begin(Transaction& transaction, const Commit& commit);
  // Adds changes until the transaction ends, and returns true, or until the chunk has `full_bytes`. Throws
  // DamagedBinlog for a row that cannot be split.
  bool cut(Chunk& chunk, std::size_t full_bytes);

  // Whether a part of a transaction is in chunks and the rest is not.
  [[nodiscard]] bool is_under_way() const { return transaction_ != nullptr; }
  // How many rows of that transaction are dealt with, if the format has kept the last `rows_held` back.
  [[nodiscard]] std::uint64_t rows_delivered(std::uint64_t rows_held) const {
    return is_under_way() ? std::max(next_row_ - rows_held, commit_.rows_delivered) : 0;
  }

  // The number of the first change of the transaction under way, or of the next one.
  [[nodiscard]] std::uint64_t next_seqno() const { return next_seqno_; }
  // Returns the first of `count` numbers for changes that come between two transactions.
  std::uint64_t take_seqnos(std::uint64_t count) { return std::exchange(next_seqno_, next_seqno_ + count); }

 private:
  void enter(Chunk& chunk);
  void add_statement_changes(Chunk& chunk);
  void open_event(Chunk& chunk);
  void add_run(Chunk& chunk);
  template <typename AddRow, typename HasMore>
  void add_rows(const Chunk& chunk, const Envelope* envelope, RowRun& run, const AddRow& add_row,
                const HasMore& has_more);
  void leave_chunk_inside_event();
  void count(const RowRun& run);

  std::uint64_t next_seqno_;
  PipelineMetrics* metrics_;

  // These describe the transaction under way.
  Transaction* transaction_ = nullptr;
  Commit commit_;
  Envelope envelope_;
  const Coordinates* committed_at_ = nullptr;
  std::shared_ptr<const std::string> query_;
  std::uint64_t events_left_ = 0;
  std::uint64_t next_row_ = 0;
  std::uint32_t earliest_time_ = 0;

  // These describe the rows event under way.
  Spool::Record record_;
  RowsEvent event_;
  std::optional<RowCursor> cursor_;
  RowSlot slot_;
  std::uint32_t index_in_event_ = 0;
  bool is_event_owned_ = false;   // The chunk has all of its bytes.
  bool splits_in_place_ = false;  // Otherwise `slot_` holds the next row while there is a cursor.
  Buffer inflated_;
};

}  // namespace rowcast
