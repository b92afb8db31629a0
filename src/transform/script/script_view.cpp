#include "rowcast/row/temporal.h"
#include "rowcast/row/value_text.h"
#include "rowcast/transform/script.h"

namespace rowcast {

bool ScriptView::is_null(std::size_t column, const Cell& cell) const {
  return cell.state != Cell::State::kValue ||
         (zero_dates_are_null_ && is_zero_date(plan_.columns[column], cell));
}

const Cell* ScriptView::in_old_data(const RowMap& row, std::size_t column) {
  if (row.kind != RowKind::kUpdate) return nullptr;
  const Cell& before = row.before[column];
  const Cell& after = row.after[column];
  if (has_same_bytes(before, after) || before.state == Cell::State::kAbsent ||
      after.state == Cell::State::kAbsent)
    return nullptr;
  if (is_null(column, before) || is_null(column, after))
    return is_null(column, before) == is_null(column, after) ? nullptr : &before;
  // Different bytes can still read alike, as a JSON document with and without gaps does.
  const ColumnPlan& plan = plan_.columns[column];
  if (plan.encoding < Encoding::kText) return &before;
  texts_.reset(kKeptScratchBytes);
  append_value_text(plan, before, texts_);
  const std::size_t middle = texts_.size();
  append_value_text(plan, after, texts_);
  return texts_.text().substr(0, middle) == texts_.text().substr(middle) ? nullptr : &before;
}

}  // namespace rowcast
