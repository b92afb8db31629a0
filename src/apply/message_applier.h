#pragma once
#include "column_rules.h"
#include "declared_columns.h"
#include "foreign_keys.h"
#include "json_columns.h"
#include "keyless_tables.h"
#include "repeat_filter.h"
#include "rowcast/apply/apply.h"
#include "rowcast/apply/stale_tables.h"
#include "rowcast/input/change_filter.h"
#include "topic_tables.h"
#include "transaction_tracker.h"

namespace rowcast {

// Applies messages over one connection to the target, and keeps their positions there.
// After a failure other than a message's own, discard it.
class MessageApplier {
 public:
  explicit MessageApplier(const ApplyConfig& config);

  [[nodiscard]] std::optional<InputPosition> last_done(const std::string& stream);
  // Leaves out a message that is applied already. Throws DecodeError or TargetRefused for a bad one, though
  // the latter may come some messages later.
  void apply(const InputMessage& message);
  // Applies a message and waits for it, so that any refusal is its own. A refused message has no effect but
  // to move the position.
  void apply_alone(const InputMessage& message);
  void pass_over(const InputMessage& message);
  void start_at(const InputMessage& mark) { stream_of(mark.stream).move_to(mark.position); }
  void on_end_of_input() { keyless_.end_unmarked_snapshots(); }
  // Returns the positions that it has saved.
  std::map<std::string, InputPosition> commit();

  [[nodiscard]] std::uint64_t uncommitted_rows() const { return copy_.uncommitted_rows(); }
  // While a table is stale, only the messages that may name more stale tables are taken.
  [[nodiscard]] const StaleTables& stale_tables() const { return stale_; }
  [[nodiscard]] bool has_halted() const { return has_halted_; }
  // Whether a commit now would split a source transaction.
  [[nodiscard]] bool is_inside_transaction() const;
  [[nodiscard]] bool awaits_insert() const { return foreign_keys_.awaits_insert(); }
  // Gives up on the ends of transactions that may have gone to another partition.
  void limit_waits(Input& input);

 private:
  struct Stream {
    std::optional<InputPosition> done;
    bool has_moved = false;
    TransactionTracker transactions;

    void move_to(const InputPosition& position) {
      done = std::max(done.value_or(position), position);
      has_moved = true;
    }
  };

  struct OpenTable {
    std::unique_ptr<sql::TableWriter> writer;
    bool is_keyless = false;
  };

  Stream& stream_of(std::string_view name);
  [[nodiscard]] std::string entry_of(std::string_view stream) const;
  void begin_change(const ParsedChange& change);
  void take(const ParsedChange& change, const InputMessage& message);
  // Other tables with a key can take a producer's repeats again.
  [[nodiscard]] bool skips_repeats(const TableName& name) const;
  void take_row(const ParsedChange& change, const InputMessage& message);
  void follow_cascades(const ParsedChange& change, const InputMessage& message);
  void take_flat(const InputMessage& message);
  void take_statement(const ParsedChange& change, const InputMessage& message);
  void save();
  void prepare_flat(const FlatConfig& flat);
  void truncate(const TableName& name);
  void mark_stale(const TableName& name, std::string_view cause, const InputMessage& message);
  OpenTable& open_table(const ParsedChange& change);
  void write_keyless(OpenTable& table, const ParsedChange& change, std::string_view stream);
  std::uint64_t next_version();
  sql::Moment next_moment() { return {next_version(), time_us_}; }
  void write(OpenTable& table, const RowMap& row, sql::TableWriter::Mode mode);

  const ApplyConfig& config_;
  sql::Copy copy_;
  KeylessTables keyless_;
  RepeatFilter repeats_;
  JsonColumns json_columns_;
  DeclaredColumns declared_columns_;
  StaleTables stale_;
  TopicTables topics_;
  ChangeFilter filter_;
  ColumnRules column_rules_;
  MessageParser parser_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::map<std::string, InputPosition> saved_;
  std::map<std::shared_ptr<const Plan>, OpenTable> open_tables_;
  Table flat_table_;
  sql::WriteRules rules_;
  Schema schema_;  // It has only what the messages' own DDL tells.
  ForeignKeys foreign_keys_;
  std::string last_statement_;
  std::vector<TableName> repeats_due_;
  std::uint64_t version_ = 0;
  std::uint64_t changes_ = 0;
  std::int64_t time_us_ = 0;  // This is the time of the change at hand.
  std::string count_entry_;   // This entry stores `changes_`, if versions go by that count.
  bool has_halted_ = false;
};

}  // namespace rowcast
