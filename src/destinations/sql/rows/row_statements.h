#pragma once
#include <vector>

#include "rowcast/destinations/sql/set_changes.h"

namespace rowcast::sql {

enum class RowMark { kLive, kDeleted };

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
  // Adds a changed copy of each row. The copy must have another key.
  [[nodiscard]] virtual std::string copy_where(const Table& table, std::span<const Assignment> assignments,
                                               const std::string& condition, std::uint64_t version) const = 0;

  // Returns what follows an INSERT so that it replaces the rows of the same key. The names are in quotes.
  [[nodiscard]] virtual std::string replacing_clause(const std::vector<std::string>& key,
                                                     const std::vector<std::string>& others) const = 0;
  // Returns a new row's values for the dialect's own columns, each after a comma.
  [[nodiscard]] virtual std::string own_values(std::uint64_t version, RowMark mark) const = 0;
  // Returns an expression for the version of the change that wrote a row. It is 0 if the target keeps none.
  [[nodiscard]] virtual std::string version_of_row() const = 0;
  // Returns a test that leaves out the rows of later changes, which a replay may find in the table.
  [[nodiscard]] virtual std::string is_not_after(std::uint64_t version) const = 0;
};

// Returns the start of an INSERT of changed copies of a table's rows. What follows FROM is left to the
// caller.
std::string insert_of_copies(const Dialect& dialect, const Table& table, std::vector<Assignment> assignments);

}  // namespace rowcast::sql
