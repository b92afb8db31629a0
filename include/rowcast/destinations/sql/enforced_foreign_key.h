#pragma once
#include <string>

#include "rowcast/schema/table.h"

namespace rowcast::sql {

// A foreign key that the target enforces on rowcast's own writes. One transaction can take it away and put it
// back, which tests all rows against it.
struct EnforcedForeignKey {
  TableName child;
  std::string drop;
  std::string restore;
};

}  // namespace rowcast::sql
