#pragma once
#include <string>
#include <utility>
#include <vector>

#include "rowcast/binlog/group_tracker.h"
#include "table_cache.h"

namespace rowcast {

// Collects the rows events of the open group that have something to deliver.
class RowGatherer {
 public:
  // `keeps_queries` is for output_row_query.
  RowGatherer(TableCache& tables, const SpoolConfig& spool, bool keeps_queries)
      : tables_(tables), spool_config_(spool), keeps_queries_(keeps_queries), transaction_(spool) {}

  // Starts an empty transaction, which will leave out rows events before `first_offset`.
  void begin(std::uint64_t first_offset);
  // Takes table maps, rows, their statements and savepoints, and ignores other steps.
  void take(const GroupTracker& tracker, const Step& step, const Event& event);

  [[nodiscard]] Transaction& transaction() { return transaction_; }
  [[nodiscard]] Transaction release() { return std::exchange(transaction_, Transaction(spool_config_)); }

  [[nodiscard]] bool only_wrote_state() const { return only_wrote_state_.value_or(false); }

 private:
  struct Savepoint {
    std::string name;
    std::uint64_t spool_size;
    std::uint64_t row_events;
  };

  void take_rows(const GroupTracker& tracker, const Event& event);
  void take_cascades(TableCache::Entry& table, const GroupTracker& tracker, const Event& event);
  void spool_rows(const std::shared_ptr<CapturedTable>& table, const Event& event);
  void spool_query();
  TableCache::Entry& mapped_table(const Event& event);
  bool has_rows_to_deliver(const CapturedTable& captured, const GroupTracker& tracker, const Event& event);
  void roll_back_to(const GroupTracker& tracker);

  TableCache& tables_;
  const SpoolConfig& spool_config_;
  bool keeps_queries_;
  Transaction transaction_;
  std::uint64_t serial_ = 0;
  std::uint64_t first_offset_ = 0;
  std::vector<std::pair<std::uint64_t, TableCache::Entry*>> mapped_;  // By table id, for the open statement.
  bool statement_ended_ = false;
  std::vector<Savepoint> savepoints_;
  Buffer query_;  // Waits for rows that are wanted.
  bool owes_query_ = false;
  Buffer inflated_;
  std::optional<bool> only_wrote_state_;  // Empty before the first table.
  RowSlot slot_;
};

}  // namespace rowcast
