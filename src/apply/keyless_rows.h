#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Compares the rows of messages with those of a table that has no key. The table must exist.
class KeylessRows {
 public:
  using Image = std::span<const Cell>;
  using Columns = std::string;  // A '1' or a '0' for each of the target's.
  using Visit = std::function<void(std::uint64_t hash, bool cancels)>;

  KeylessRows(sql::Copy& copy, const sql::CopyConfig& config) : copy_(copy), config_(config) {}

  [[nodiscard]] bool is_log() const { return !copy_.session().traits().has_transactions; }
  [[nodiscard]] std::shared_ptr<const sql::TargetTable> target_of(const Plan& plan) {
    return copy_.find(plan.table->name);
  }
  [[nodiscard]] std::size_t width(const Plan& plan) { return target_of(plan)->shape.columns.size(); }
  [[nodiscard]] Columns sent_columns(const Plan& plan);

  // Equal values give a row of the table and one of a message the same hash, which is even.
  std::uint64_t hash_of(const Plan& plan, Image image, Image fallback, const Columns& columns);
  // These see a log as the change of that version first found it, even if it is applied again after a kill.
  // There the rows that cancel another come last.
  void list(const Plan& plan, const Columns& columns, std::uint64_t version, const Visit& visit);
  [[nodiscard]] bool has(const Plan& plan, Image image, std::uint64_t version);
  // In the order of versions, a page at a time.
  void list_log(const Plan& plan, const Columns& columns, std::uint64_t version, const Visit& visit);
  [[nodiscard]] std::uint64_t log_size(const Plan& plan, std::uint64_t version);

  [[nodiscard]] bool has_cancels(const Plan& plan);

  // With NULL in the target's columns from `width` on, until the next call. Empty if that changes nothing.
  Image narrowed(const Plan& plan, Image image, std::size_t width);

 private:
  // Gives the index in the plan, and that in the target, of each column that is written as it is.
  void for_each_column(const Plan& plan,
                       const std::function<void(std::size_t, std::size_t, const Column&)>& visit);
  // Returns the stored version of the last, if there is one and the table is a log.
  std::optional<std::string> list_some(const Plan& plan, const Columns& columns, const std::string& rest,
                                       const Visit& visit);
  sql::Rows select(const Plan& plan, const std::string& list, const std::string& rest);

  sql::Copy& copy_;
  const sql::CopyConfig& config_;
  Buffer scratch_;
  std::vector<Cell> cells_;
};

}  // namespace rowcast
