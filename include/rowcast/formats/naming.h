#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/formats/output_config.h"
#include "rowcast/row/pattern.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// The start of a member, `"name":`, under the configured naming strategy.
std::string member_name(std::string_view name, const OutputConfig& config);

// The option exclude_columns. Names match in any letter case.
class ExcludedColumns {
 public:
  // Throws Error for an entry that could never match as it is meant.
  explicit ExcludedColumns(std::string_view list);

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  [[nodiscard]] bool contains(const TableName& table, std::string_view column) const;
  // Whether that depends on the names of the table's columns.
  [[nodiscard]] bool may_cover(const TableName& table) const;

 private:
  // Any may match. Exact text is in lower case.
  using Spellings = std::vector<Pattern>;
  struct Rule {
    Spellings database;
    Spellings table;
    Spellings column;
    bool is_second_reading = false;  // Of an entry with dots, as the name of one column.

    [[nodiscard]] bool covers(const TableName& name) const;
  };

  std::vector<Rule> rules_;
};

}  // namespace rowcast
