#pragma once
#include <unordered_map>

#include "rowcast/destinations/sql/set_changes.h"
#include "table_check.h"

namespace rowcast {

// One attempt to give the copy the source's rows for a table's steady suspects. It touches no other row, and
// leaves the commit to its caller.
class TableRepair {
 public:
  explicit TableRepair(TableCheck& check);

  // Deletes the rows that the source does not have.
  void remove_stale_rows();
  // Deletes the rows that differ, so that none holds a unique value which another one needs. write_rows()
  // brings them back with the values of the columns that only the copy has.
  void set_rows_aside();
  void write_rows();

 private:
  using Key = TableCheck::Key;
  using Texts = TableCheck::Texts;

  void count_rows();
  void delete_where_any(const std::vector<std::string>& conditions);
  void write_keyed_rows();
  void write_keyless_rows();
  void write(const RowMap& row, sql::TableWriter::Mode mode);
  [[nodiscard]] std::vector<const Column*> own_columns() const;

  TableCheck& check_;
  sql::Copy& copy_;
  const sql::Dialect& dialect_;
  const sql::TargetTable& target_;
  std::unique_ptr<sql::TableWriter> writer_;
  sql::Moment moment_;
  // These are the assignments for each row that is set aside, by its key's condition.
  std::map<std::string, std::vector<sql::Assignment>> own_values_;

  // Without a key, rows are told by the hash of their values.
  std::unordered_map<std::uint64_t, std::int64_t> missing_;  // A negative count is a surplus in the copy.
  std::vector<std::string> stale_conditions_;
};

}  // namespace rowcast
