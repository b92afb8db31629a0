#pragma once
#include <vector>

#include "rowcast/destinations/sql/set_changes.h"

namespace rowcast::sql {

// A dialect's statements on sets of rows. They take a table with all of its columns, and know nothing of
// sql_keep. A version includes the table's offset.
class RowStatements {
 public:
  virtual ~RowStatements() = default;

  [[nodiscard]] virtual std::string delete_where(const Table& table, const std::string& condition,
                                                 std::uint64_t version) const = 0;
  [[nodiscard]] virtual std::vector<std::string> update_where(const Table& table,
                                                              std::span<const Assignment> assignments,
                                                              const std::string& condition,
                                                              std::uint64_t version) const = 0;
  // Returns a test that leaves out the rows of later changes, which a replay may find in the table.
  [[nodiscard]] virtual std::string is_not_after(std::uint64_t version) const = 0;
};

}  // namespace rowcast::sql
