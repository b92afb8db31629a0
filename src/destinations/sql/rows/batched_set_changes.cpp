#include "batched_set_changes.h"

#include <fmt/format.h>

namespace rowcast::sql {

void BatchedSetChanges::delete_rows(const TargetTable& table, const std::string& condition, Moment moment) {
  moment.version = stored_version_(table, moment.version);
  if (table.keep != Keep::kCurrent) return kept_.delete_rows(table, table.within(condition), moment);
  batch_.add_after_all(
      {statements_.delete_where(table.shape, as_of(table.within(condition), moment), moment.version),
       table.shape.name});
}

void BatchedSetChanges::update_rows(const TargetTable& table, std::span<const Assignment> assignments,
                                    const std::string& condition, Moment moment) {
  moment.version = stored_version_(table, moment.version);
  if (table.keep != Keep::kCurrent)
    return kept_.update_rows(table, assignments, table.within(condition), moment);
  for (std::string& text : statements_.update_where(table.shape, assignments,
                                                    as_of(table.within(condition), moment), moment.version))
    batch_.add_after_all({std::move(text), table.shape.name});
}

std::string BatchedSetChanges::as_of(const std::string& condition, Moment moment) const {
  return fmt::format("({}) AND {}", condition, statements_.is_not_after(moment.version));
}

}  // namespace rowcast::sql
