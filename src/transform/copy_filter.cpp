#include "rowcast/transform/copy_filter.h"

#include <algorithm>

#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

RowMap as_delete(RowMap row) {
  row.kind = RowKind::kDelete;
  row.after = {};
  return row;
}

}  // namespace

CopyFilter::CopyFilter(const Filter& filter, const Transforms& transforms, const Plan& plan)
    : rules_(filter.compile(plan)), key_(plan.table->row_key()) {
  const Table& table = *plan.table;
  for (std::size_t i = 0; rules_ && i < table.columns.size(); ++i) {
    if (!transforms.action_of(table.name, table.columns[i].name).is_hidden()) copied_columns_.push_back(i);
  }
}

CopyFilter::Outcome CopyFilter::apply(const RowMap& row) {
  if (!rules_) return {row};
  if (row.kind == RowKind::kUpdate) return apply_to_update(row);
  const std::optional<bool> passes = rules_->test(row);
  // It does no harm to delete a row that the copy lacks.
  if (passes.value_or(row.kind == RowKind::kDelete)) return {row};
  return {.doubt = passes ? Doubt::kNone : Doubt::kAlways};
}

CopyFilter::Outcome CopyFilter::apply_to_update(const RowMap& row) {
  const std::optional<bool> was_in = rules_->test(as_delete(row));
  const std::optional<bool> is_in = rules_->test(row);
  if (is_in == false) return was_in == false ? Outcome{} : Outcome{as_delete(row)};
  // An update that has all columns adds a row that the copy lacks. Any other leaves such a row out.
  if (has_copied_columns(row)) {
    if (!is_in) return {moves_key(row) ? std::optional(as_delete(row)) : std::nullopt, Doubt::kAlways};
    return {was_in == false ? as_insert(row) : row};
  }
  if (was_in == false) return {.doubt = Doubt::kAlways};
  const bool may_cross = !(was_in && is_in) && rules_->tests_any_of(row.after);
  if (may_cross && !is_in) return {row, Doubt::kAlways};
  // The row may still be waiting to be read under its old key.
  return {row, may_cross || moves_key(row) ? Doubt::kIfMissing : Doubt::kNone};
}

bool CopyFilter::has_copied_columns(const RowMap& row) const {
  return std::ranges::all_of(
      copied_columns_, [&](std::size_t column) { return cell_in(row.after, row.before, column) != nullptr; });
}

bool CopyFilter::moves_key(const RowMap& row) const {
  return std::ranges::any_of(
      key_, [&](std::size_t column) { return !has_same_bytes(row.before[column], data_cell(row, column)); });
}

RowMap CopyFilter::as_insert(const RowMap& row) {
  cells_.clear();
  for (std::size_t column = 0; column < row.after.size(); ++column) cells_.push_back(data_cell(row, column));
  RowMap insert = row;
  insert.kind = RowKind::kInsert;
  insert.before = {};
  insert.after = cells_;
  return insert;
}

}  // namespace rowcast
