#pragma once
#include <set>
#include <string>
#include <string_view>

#include "rowcast/schema/table.h"

namespace rowcast {

// Names constraints. The source may use one name in each table, and a target wants it once in a database.
// The same calls give the same names, by which a later run knows what an earlier one has added.
class RuleNames {
 public:
  // Returns TABLE_NAME, or NAME if that starts with TABLE, and then the suffix.
  std::string take(const TableName& target_name, std::string_view name, std::string_view suffix);

 private:
  std::set<TableName> taken_;
};

}  // namespace rowcast
