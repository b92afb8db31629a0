#pragma once
#include <map>
#include <optional>
#include <string>

#include "rowcast/binlog/group_tracker.h"
#include "rowcast/state/checkpoint.h"
#include "transaction.h"

namespace rowcast {

// The XA transactions that are prepared and not yet decided.
class PreparedXa {
 public:
  struct Prepared {
    std::string group_id;  // Empty if there is nothing to deliver.
    Position before;       // A boundary at or before its PREPARE.
    Group group;
    std::optional<Transaction> rows;  // Empty after a restart, until they have been read again.
    std::size_t memory_bytes = 0;

    [[nodiscard]] bool lacks_rows() const { return !group_id.empty() && !rows; }
  };

  PreparedXa(const Checkpoint& checkpoint, std::size_t memory_bytes);

  // These two are what a checkpoint keeps.
  [[nodiscard]] std::vector<UndecidedXa> undecided() const;
  [[nodiscard]] std::optional<Position> oldest_prepare() const;

  // For the kXaPrepare step that `tracker` has just taken.
  void prepare(const GroupTracker& tracker, Transaction rows);
  // Notes a PREPARE whose rows are not at hand.
  void note_prepare(const std::string& xid, std::string group_id, Position before);

  [[nodiscard]] Prepared* find(const std::string& xid);
  void forget(const std::string& xid);

  // Where to read from to get the rows that are lacking, if any are.
  [[nodiscard]] std::optional<Position> start_of_lacking() const;
  [[nodiscard]] bool lacks_rows_of(const Group& group) const;

 private:
  template <typename Predicate>
  [[nodiscard]] std::optional<Position> oldest(Predicate counts) const;

  std::map<std::string, Prepared> prepared_;
  std::size_t memory_limit_;
  std::size_t memory_bytes_ = 0;
};

}  // namespace rowcast
