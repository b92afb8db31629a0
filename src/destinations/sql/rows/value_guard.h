#pragma once
#include <optional>

#include "../migrations/fill.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Tests a row's values against the few columns of the target that cannot hold all that the source's can.
class ValueGuard {
 public:
  struct Misfit {
    const Column* source;
    const Column* target;
    std::string value;  // This is its start, for a message.
  };

  // The dialect and the plan must outlive it.
  ValueGuard(const Dialect& dialect, const CopyConfig& config, const Plan& plan,
             std::shared_ptr<const TargetTable> target);

  // Returns the first value, old or new, that its column would change or refuse.
  [[nodiscard]] std::optional<Misfit> find_misfit(const RowMap& row);

 private:
  struct GuardedColumn {
    std::size_t column;  // The index in the plan.
    const Column* target;
    bool has_rule;
    bool may_merge;
    Fill fill;
  };

  std::optional<Misfit> test(const GuardedColumn& guarded, const ColumnPlan& column, const Cell& cell);

  const Dialect& dialect_;
  const Plan& plan_;
  std::shared_ptr<const TargetTable> target_;
  std::vector<GuardedColumn> columns_;
  Buffer scratch_;
};

}  // namespace rowcast::sql
