#include "rowcast/transform/row_masker.h"

#include "rowcast/row/value_text.h"

namespace rowcast {

RowMasker::RowMasker(std::shared_ptr<const Projection> source) : source_(std::move(source)) {
  const auto plan = std::make_shared<Plan>(*source_->plan);
  plan->table = std::make_shared<const Table>(source_->transforms.masks().applied_to(source_->table()));
  Projection masked{
      .plan = plan, .name = source_->name, .columns = source_->columns, .transforms = source_->transforms};
  for (std::size_t i = 0; i < masked.columns.size(); ++i) {
    ColumnAction& action = masked.columns[i];
    const Column& column = plan->table->columns[i];
    plan->columns[i].column = &column;
    if (action.column_mask != nullptr) columns_.push_back(i);
    if (action.column_mask != nullptr && action.column_mask->gives_text())
      plan->columns[i] = ColumnMask::text_plan(column);
    if (action.column_mask != nullptr) action.in_key = ColumnAction::InKey::kKeep;
    if (action.in_row == ColumnAction::InRow::kReplace) action.in_row = ColumnAction::InRow::kKeep;
    if (!action.is_hidden()) masked.kept_columns.push_back(i);
  }
  masked_ = std::make_shared<const Projection>(std::move(masked));
}

RowMap RowMasker::apply(const RowMap& row) {
  before_.assign(row.before.begin(), row.before.end());
  after_.assign(row.after.begin(), row.after.end());
  texts_.reset(kKeptScratchBytes);
  starts_.clear();
  for (const std::size_t column : columns_) {
    const std::size_t count = starts_.size();
    if (!before_.empty()) mask(column, before_[column]);
    if (after_.empty()) continue;
    if (starts_.size() > count && has_same_bytes(row.before[column], row.after[column])) {
      after_[column] = before_[column];
      starts_.emplace_back(&after_[column], std::size_t{starts_.back().second});
    } else {
      mask(column, after_[column]);
    }
  }
  (void)texts_.room(1);  // Even an empty text needs an address.
  for (const auto& [cell, start] : starts_) cell->data = texts_.bytes().data() + start;
  RowMap masked = row;
  masked.plan = masked_->plan.get();
  masked.before = before_;
  masked.after = after_;
  return masked;
}

void RowMasker::mask(std::size_t column, Cell& cell) {
  if (cell.state != Cell::State::kValue) return;
  const ColumnMask& rule = *source_->columns[column].column_mask;
  if (!rule.gives_text()) {
    cell = {.state = Cell::State::kNull};
    return;
  }
  const std::size_t start = texts_.size();
  rule.append(source_->plan->columns[column], cell, texts_);
  cell.size = static_cast<std::uint32_t>(texts_.size() - start);
  starts_.emplace_back(&cell, start);
}

}  // namespace rowcast
