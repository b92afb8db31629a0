#pragma once
#include <optional>
#include <string>
#include <vector>

#include "rowcast/binlog/group_tracker.h"
#include "rowcast/state/checkpoint.h"

namespace rowcast {

// The part of a checkpoint that says how far the binlog has been delivered.
struct StreamProgress {
  Position position;
  std::optional<PartialTransaction> partial;
  std::vector<UndecidedXa> undecided;
  std::optional<Position> oldest_prepare;
  std::uint64_t next_seqno = 0;
  std::uint64_t schema_id = 0;
  bool capture_pending = false;
  bool has_unconfirmed_tables = false;

  void write_to(Checkpoint& checkpoint) const;
};

// Where the stream stands if one change of a chunk turns out to be undeliverable.
struct ResumePoint {
  StreamProgress progress;  // Everything before that change is delivered, and nothing after it.
  std::string group;        // The Group::id() of its transaction.
  Coordinates group_end;
};

// Lets a later stage name the resume point before any change of one chunk, though the replicator has read on.
// A whole position for each transaction would be costly, so it keeps what each one adds to the last base.
class ResumePoints {
 public:
  struct Transaction {
    std::uint64_t start_offset = 0;
    std::uint64_t end_offset = 0;
    std::uint64_t first_seqno = 0;
    std::uint64_t first_row_seqno = 0;
  };

  void clear();
  // The progress at the start of the next transaction. It is due whenever more has changed than an offset, a
  // GTID set and a seqno. `counting_rules` must outlive this object.
  void add_base(StreamProgress progress, const Group& group, const std::string& counting_rules);
  [[nodiscard]] const StreamProgress* last_base() const {
    return bases_.empty() ? nullptr : &bases_.back().progress;
  }
  void add(const Transaction& transaction, const std::optional<Gtid>& gtid);
  // For a group that has no change to deliver.
  void add_empty(const std::optional<Gtid>& gtid);

  // It is empty if the change is not from the binlog.
  [[nodiscard]] std::optional<ResumePoint> before(std::uint64_t seqno) const;

 private:
  struct Base {
    StreamProgress progress;
    std::string file;
    std::size_t first_entry;
    const std::string* counting_rules;
  };
  struct Entry {
    std::optional<Transaction> transaction;
    std::optional<Gtid> gtid;
  };

  std::vector<Base> bases_;
  std::vector<Entry> entries_;
};

}  // namespace rowcast
