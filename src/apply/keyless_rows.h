#pragma once
#include <span>

#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Compares the rows of messages with those of a table that has no key. The table must exist.
class KeylessRows {
 public:
  using Image = std::span<const Cell>;
  using Columns = std::string;  // It has a '1' or a '0' for each of the target's columns.
  struct Hashes {
    std::vector<std::uint64_t> rows;
    std::vector<std::uint64_t> cancels;  // In an append-only log, each of these cancels an equal row.
    std::optional<std::string> last_in_order;
  };

  KeylessRows(sql::Copy& copy, const sql::CopyConfig& config) : copy_(copy), config_(config) {}

  [[nodiscard]] const sql::Dialect& dialect() const { return copy_.session().dialect(); }
  [[nodiscard]] std::shared_ptr<const sql::TargetTable> target_of(const Plan& plan) {
    return copy_.find(plan.table->name);
  }
  [[nodiscard]] std::size_t width(const Plan& plan) { return target_of(plan)->shape.columns.size(); }
  [[nodiscard]] Columns sent_columns(const Plan& plan);

  // Equal values give a row of the table and one of a message the same hash, which is even.
  std::uint64_t hash_of(const Plan& plan, Image image, Image fallback, const Columns& columns);
  // Lists the table as the change with that version first found it.
  [[nodiscard]] Hashes list(const Plan& plan, const Columns& columns, std::uint64_t version);
  // It takes no account of cancels, so for a log ask RowCensus instead.
  [[nodiscard]] bool has(const Plan& plan, Image image);

  // In these queries, `rest` is a condition and any clauses that follow it. With an `order_column`, the
  // result has the last row's value of that.
  sql::Rows select(const Plan& plan, std::string_view list, const std::string& rest);
  [[nodiscard]] Hashes read_hashes(const Plan& plan, const Columns& columns, std::string_view order_column,
                                   const std::string& rest);
  // Returns the condition that a row of the table equals the image.
  [[nodiscard]] std::string is_equal_to(const Plan& plan, Image image);

  // Returns the image with NULL in the target's columns from `width` on, or nothing if that changes no value.
  // The result is valid until the next call.
  Image narrowed(const Plan& plan, Image image, std::size_t width);

 private:
  // Gives the index in the plan, and that in the target, of each column that is written as it is.
  void for_each_column(const Plan& plan,
                       const std::function<void(std::size_t, std::size_t, const Column&)>& visit);

  sql::Copy& copy_;
  const sql::CopyConfig& config_;
  Buffer scratch_;
  std::vector<Cell> cells_;
};

}  // namespace rowcast
