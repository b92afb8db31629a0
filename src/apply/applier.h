#pragma once
#include "rowcast/apply/apply.h"
#include "rowcast/input/parser.h"
#include "transaction_watch.h"

namespace rowcast {

// Applies messages over one connection to the target, and keeps their positions there.
// After a failure other than a message's own, discard it.
class Applier {
 public:
  explicit Applier(const ApplyConfig& config);

  [[nodiscard]] std::optional<InputPosition> last_done(const std::string& stream);
  // Leaves out a message that is applied already. Throws DecodeError or TargetRefused for a bad one, though
  // the latter may come some messages later.
  void apply(const InputMessage& message);
  // The same, but any refusal is this message's, and then it has had no effect but to move the position.
  void apply_alone(const InputMessage& message);
  void pass_over(const InputMessage& message);
  // Returns the positions that it has saved.
  std::map<std::string, InputPosition> commit();

  [[nodiscard]] std::uint64_t uncommitted_rows() const { return copy_.uncommitted_rows(); }
  // Whether a commit now would split a source transaction.
  [[nodiscard]] bool is_inside_transaction() const;
  // Gives up on the ends of transactions that may have gone to another partition.
  void limit_waits(Input& input);

 private:
  struct Stream {
    std::optional<InputPosition> done;
    bool has_moved = false;
    TransactionWatch transactions;

    void move_to(const InputPosition& position) {
      done = std::max(done.value_or(position), position);
      has_moved = true;
    }
  };

  Stream& stream_of(std::string_view name);
  [[nodiscard]] std::string entry_of(std::string_view stream) const;
  void take(const ParsedChange& change, const InputMessage& message);
  void take_flat(const InputMessage& message);
  void take_statement(const ParsedChange& change, const InputMessage& message);
  void save();
  void prepare_flat(const FlatConfig& flat);
  void write(const ParsedChange& change, const RowMap& row, sql::TableWriter::Mode mode);

  const ApplyConfig& config_;
  sql::Copy copy_;
  MessageParser parser_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::map<std::string, InputPosition> saved_;
  std::map<std::shared_ptr<const Plan>, std::unique_ptr<sql::TableWriter>> writers_;
  Table flat_table_;
  sql::WriteRules rules_;
  Schema schema_;  // As far as the messages' own DDL tells.
  std::string last_statement_;
  std::vector<TableName> repeats_due_;
  std::uint64_t version_ = 0;
  bool has_savepoint_ = false;
};

}  // namespace rowcast
