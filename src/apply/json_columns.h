#pragma once
#include <set>

#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Remembers which columns are JSON where the target keeps them as plain text. Otherwise a value would be
// written in one form while its type is known, and in another once only the target is left to ask.
class JsonColumns {
 public:
  explicit JsonColumns(sql::Copy& copy) : copy_(copy) {}

  // Returns the target's table with those columns as JSON, or null if there is no such table.
  [[nodiscard]] std::shared_ptr<const Table> shape_of(const TableName& name);
  // From now on, the columns that are JSON in this source table count as JSON.
  void learn_from(const Table& source);
  void forget(const TableName& name);
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  struct Known {
    std::set<std::string> columns;
    bool has_changed = false;
    std::shared_ptr<const sql::TargetTable> target;
    std::shared_ptr<const Table> shape;  // It is made from `target` and `columns`.
  };

  Known& known_of(const TableName& name);

  sql::Copy& copy_;
  std::map<TableName, Known> tables_;
};

}  // namespace rowcast
