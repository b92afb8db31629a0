#pragma once
#include <set>

#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// Remembers which columns are JSON where the target keeps them as plain text. Otherwise a value would be
// written in one form while its type is known, and in another once only the target is left to ask.
class JsonColumns {
 public:
  explicit JsonColumns(sql::Copy& copy) : copy_(copy) {}

  // The target's table with those columns as JSON. Null if there is none.
  [[nodiscard]] std::shared_ptr<const Table> shape_of(const TableName& name);
  // Its columns are written as it has them from now on.
  void note(const Table& source);
  void forget(const TableName& name);
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  struct Known {
    std::set<std::string> columns;
    bool has_changed = false;
    std::shared_ptr<const sql::TargetTable> target;
    std::shared_ptr<const Table> shape;  // Made from the two.
  };

  Known& known_of(const TableName& name);

  sql::Copy& copy_;
  std::map<TableName, Known> tables_;
};

}  // namespace rowcast
