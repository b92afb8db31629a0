#pragma once
#include "resume_points.h"
#include "rowcast/binlog/group_reader.h"
#include "rowcast/binlog/range.h"
#include "transaction/chunk_cutter.h"
#include "transaction/prepared_xa.h"
#include "transaction/row_gatherer.h"
#include "transaction/statement_handler.h"

namespace rowcast {

// A chunk on its way through the pipeline, with the way back to each of its transactions.
struct TrackedChunk {
  Chunk changes;
  ResumePoints resume_points;
};

// Turns events into chunks of committed changes, and knows how far it has come. It calls no later stage: its
// caller feeds it a batch, and then has it fill chunks until that is read.
class Replicator {
 public:
  struct Setup {
    const PipelineConfig& config;
    SchemaHistory& history;
    const Checkpoint& start;
    Source* source = nullptr;    // It is null when there is no server to ask.
    std::optional<Range> dumps;  // What a dump shows.
    PipelineMetrics* metrics = nullptr;
  };

  // Why fill() has returned. In each case the chunk must be passed on before the next call.
  enum class Pause {
    kBatchRead,
    kChunkFull,
    kBeforeStatements,  // The next group has DDL or a TRUNCATE, with no change to deliver for it.
    kBeforeDdl,         // The next group has DDL or a TRUNCATE that will be delivered.
    kAfterStatements,   // Such a group has ended, and take_statements() has what it did.
    kRangeEnded,        // A dump has reached its end.
  };

  explicit Replicator(const Setup& setup);

  // The batch must stay as it is until fill() returns kBatchRead.
  void feed(const EventBatch& batch) { reader_.feed(batch); }
  // Adds changes to an empty chunk. After it throws, the chunk and progress() still agree.
  Pause fill(TrackedChunk& chunk, std::size_t full_bytes);
  [[nodiscard]] std::vector<Statement> take_statements() { return std::exchange(statements_, {}); }
  // For a copy, returns the tables outside the filter that have been written since the last call.
  [[nodiscard]] std::set<TableName> take_ignored_tables() { return tables_.take_ignored(); }

  // How far the chunks so far reach, if the format has kept their last `rows_held` rows back.
  [[nodiscard]] StreamProgress progress(std::uint64_t rows_held) const;
  // Returns the first of `count` numbers for changes that come between two transactions.
  std::uint64_t take_seqnos(std::uint64_t count) { return cutter_.take_seqnos(count); }

  // Drops the open group, for a stream that starts again at `position`.
  void restart(Position position);
  // Reads again the rows of XA transactions that were prepared before the start.
  void recover_prepared();
  // Reads from the server the definitions that the schema lacks, or all of them anew.
  void capture_schema(Capture capture);
  // Reads from the server the foreign keys and other details that a SQL copy needs. No group may be open.
  void learn_details();
  // Returns the tables whose copies have gone on without them, and have to be read again.
  [[nodiscard]] std::set<TableName> take_stale_tables() { return schema_.take_stale_tables(); }
  void prefer_gtids() { reader_.tracker().prefer_gtids(); }

  // Whether a part of a transaction is in chunks and the rest is not.
  [[nodiscard]] bool is_inside_transaction() const { return cutter_.is_under_way(); }
  [[nodiscard]] std::uint64_t spilled_bytes() { return rows_.transaction().spool.spilled_bytes(); }
  [[nodiscard]] std::uint64_t groups_passed() const { return groups_passed_; }
  // Counts the groups that did more than write to the state database.
  [[nodiscard]] std::uint64_t foreign_groups_passed() const { return foreign_groups_passed_; }
  [[nodiscard]] const GroupReader& reader() const { return reader_; }
  [[nodiscard]] const GroupTracker& tracker() const { return reader_.tracker(); }
  [[nodiscard]] const Position& position() const { return tracker().position(); }

 private:
  struct DueCommit {
    Transaction* transaction;
    const Group* rows_group;
    std::optional<std::uint64_t> xid;
  };

  std::optional<Pause> take(const Step& step, const Event& event, ResumePoints& points);
  void open_group();
  std::optional<Pause> close_group(ResumePoints& points);
  std::optional<Pause> commit(const DueCommit& due);
  std::optional<Pause> commit_prepared();
  bool cut(TrackedChunk& chunk, std::size_t full_bytes);
  void add_resume_point(ResumePoints& points);
  [[nodiscard]] StreamProgress progress_before_group() const;
  void read_prepared(const Position& from);
  [[noreturn]] void refuse(const Step& step, const Event& event) const;

  const PipelineConfig& config_;
  const std::string counting_rules_;
  SchemaHistory& history_;
  Source* source_;
  Range range_;
  SpoolConfig spool_config_;
  GroupReader reader_;
  SchemaTracker schema_;
  TableCache tables_;
  RowGatherer rows_;
  StatementHandler statement_handler_;
  PreparedXa xa_;
  ChunkCutter cutter_;
  std::optional<PartialTransaction> resumed_;
  std::uint64_t groups_passed_ = 0;
  std::uint64_t foreign_groups_passed_ = 0;
  bool needs_base_ = false;  // Something has changed that a resume point cannot derive.

  // These describe the open group.
  std::vector<Statement> statements_;
  std::optional<DueCommit> due_commit_;  // It stays until all of the transaction is in chunks.
  std::optional<std::string> decided_xid_;
  bool has_changes_ = false;
  bool in_resumed_ = false;
  std::uint64_t first_offset_ = 0;  // Its events before this offset are not wanted.
};

}  // namespace rowcast
