#pragma once
#include <map>

#include "rowcast/schema/statement.h"

namespace rowcast {

// The tables that the DDL so far shows not to exist. A schema cannot tell those from the ones it does not
// know.
class Absences {
 public:
  explicit Absences(const Schema& schema) : schema_(schema) {}

  void note(const Statement& statement, const DdlOutcome& outcome);
  [[nodiscard]] bool contains(const TableName& name) const;

 private:
  const Schema& schema_;
  std::map<TableName, bool> is_absent_;  // A database stands for its tables that have no entry.
};

}  // namespace rowcast
