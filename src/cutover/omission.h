#pragma once
#include <string>
#include <vector>

#include "rowcast/schema/table.h"

namespace rowcast {

// Something of the source's that the copy does not get.
struct Omission {
  TableName place;  // This is the source's table, or its database with an empty table name.
  std::string subject;
  std::string reason;  // It may be empty.
};

using Omissions = std::vector<Omission>;

}  // namespace rowcast
