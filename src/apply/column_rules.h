#pragma once
#include <map>

#include "keyless_rows.h"
#include "rowcast/transform/copy_filter.h"

namespace rowcast {

// Applies the filter's column rules to the rows of messages. An update's message may not tell what the row
// was before, and the source cannot be asked, so the copy is.
class ColumnRules {
 public:
  struct Outcome {
    std::optional<RowMap> change;  // It is valid until the next call.
    bool is_certain = true;
  };

  ColumnRules(sql::Copy& copy, const sql::CopyConfig& config, const Filter& filter)
      : config_(config), filter_(filter), rows_(copy, config) {}

  [[nodiscard]] Outcome apply(const std::shared_ptr<const Plan>& plan, const RowMap& row);

 private:
  struct Rules {
    CopyFilter filter;
    bool has_any = false;  // There are rules for the table, perhaps on columns that these messages lack.
  };

  [[nodiscard]] Outcome apply_to_update(const Plan& plan, Rules& rules, const RowMap& row);

  const sql::CopyConfig& config_;
  const Filter& filter_;
  KeylessRows rows_;
  std::map<std::shared_ptr<const Plan>, Rules> rules_;
};

}  // namespace rowcast
