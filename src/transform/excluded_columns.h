#pragma once
#include <string_view>
#include <vector>

#include "rowcast/row/pattern.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// The option exclude_columns. Names match in any letter case.
class ExcludedColumns {
 public:
  // Throws Error for an entry that could never match as it is meant.
  explicit ExcludedColumns(std::string_view list);

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  [[nodiscard]] bool contains(const TableName& table, std::string_view column) const;
  // Whether some rule applies to the table, whatever its columns are called.
  [[nodiscard]] bool may_cover(const TableName& table) const;

 private:
  // The patterns for one name, any of which may match. Exact text is in lower case.
  using Spellings = std::vector<Pattern>;
  struct Rule {
    Spellings database;
    Spellings table;
    Spellings column;
    bool is_second_reading = false;  // It takes an entry with dots for the name of one column.

    [[nodiscard]] bool covers(const TableName& name) const;
  };

  std::vector<Rule> rules_;
};

}  // namespace rowcast
