#pragma once
#include <set>

#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Remembers which columns of a table the DDL messages have declared. A later run reads statements against the
// target's table, and would otherwise take the columns that users have added for the source's.
class DeclaredColumns {
 public:
  explicit DeclaredColumns(sql::Copy& copy) : copy_(copy) {}

  void declare(const Table& source);
  // Rows may bring further columns, if the messages have lacked a statement.
  void learn_from(const Table& sent);
  // Returns the table as it is if no statement has declared it.
  [[nodiscard]] Table without_others(Table target);
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  std::set<std::string>& names_of(const TableName& table);

  sql::Copy& copy_;
  std::map<TableName, std::set<std::string>> names_;
  std::set<TableName> unsaved_;
};

}  // namespace rowcast
