#pragma once
#include "rowcast/sql/copy.h"

namespace rowcast {

// Compares the rows of messages with those of a table that has no key. The table must exist.
class KeylessRows {
 public:
  using Image = std::span<const Cell>;
  using Columns = std::string;  // A '1' or a '0' for each of the target's.

  KeylessRows(sql::Copy& copy, const sql::CopyConfig& config) : copy_(copy), config_(config) {}

  [[nodiscard]] std::size_t width(const Plan& plan) {
    return copy_.find(plan.table->name)->shape.columns.size();
  }
  [[nodiscard]] Columns sent_columns(const Plan& plan);

  // Equal values give a row of the table and one of a message the same hash, which is even.
  std::uint64_t hash_of(const Plan& plan, Image image, Image fallback, const Columns& columns);
  // In a log of versions, those that cancel a row come last.
  void list(const Plan& plan, const Columns& columns,
            const std::function<void(std::uint64_t hash, bool cancels)>& visit);
  [[nodiscard]] bool has(const Plan& plan, Image image);

  // With NULL in the target's columns from `width` on, until the next call. Empty if that changes nothing.
  Image narrowed(const Plan& plan, Image image, std::size_t width);

 private:
  // Gives the index in the plan, and that in the target, of each column that is written as it is.
  void for_each_column(const Plan& plan,
                       const std::function<void(std::size_t, std::size_t, const Column&)>& visit);
  [[nodiscard]] bool is_log() const { return !copy_.session().traits().has_transactions; }
  sql::Rows select(const Plan& plan, const std::string& list, const std::string& rest);

  sql::Copy& copy_;
  const sql::CopyConfig& config_;
  Buffer scratch_;
  std::vector<Cell> cells_;
};

}  // namespace rowcast
