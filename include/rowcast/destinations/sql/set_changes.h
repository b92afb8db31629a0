#pragma once
#include <span>
#include <string>

#include "rowcast/destinations/sql/dialect.h"
#include "rowcast/destinations/sql/moment.h"

namespace rowcast::sql {

struct Assignment {
  std::string column;      // It is in quotes, and may be one of the key.
  std::string expression;  // It may read this column, and those that are not assigned.
};

// Changes the current rows of a table that meet a condition, in any dialect and under any sql_keep. A change
// comes after all that the copy has been given, for any table, and before all that it gets later. It may
// still be waiting in the batch when the call returns.
//
// A condition names the table's columns without a qualifier, and may read other tables through
// Dialect::current_rows(). Several changes may share a moment. A replay with the same moment does no harm.
class SetChanges {
 public:
  virtual ~SetChanges() = default;

  virtual void delete_rows(const TargetTable& table, const std::string& condition, Moment moment) = 0;
  // A second run must change nothing, as when the updated rows no longer meet the condition.
  virtual void update_rows(const TargetTable& table, std::span<const Assignment> assignments,
                           const std::string& condition, Moment moment) = 0;
};

}  // namespace rowcast::sql
