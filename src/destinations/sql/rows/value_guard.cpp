#include "value_guard.h"

#include "conversion.h"
#include "rowcast/base/text.h"
#include "rowcast/base/utf16.h"
#include "rowcast/row/key_literals.h"

namespace rowcast::sql {

ValueGuard::ValueGuard(const Dialect& dialect, const CopyConfig& config, const Plan& plan,
                       std::shared_ptr<const TargetTable> target)
    : dialect_(dialect), plan_(plan), target_(std::move(target)) {
  const Table& source = *plan.table;
  for (std::size_t i = 0; i < source.columns.size(); ++i) {
    const Column& column = source.columns[i];
    const CopiedColumn copied = copied_column(config, dialect, source.name, column, target_->shape);
    if (copied.form != CopiedColumn::Form::kAsItIs || copied.target->generated) continue;
    const bool has_rule = config.type_rules.find(source.name, column) != nullptr;
    const bool may_merge =
        dialect.types().may_merge_keys(column, *copied.target) &&
        std::ranges::count(target_->shape.row_key(), copied.target - target_->shape.columns.data()) > 0;
    if (has_rule || may_merge || dialect.types().is_narrow(*copied.target))
      columns_.push_back({i, copied.target, has_rule, may_merge, Fill(column)});
  }
}

std::optional<ValueGuard::Misfit> ValueGuard::find_misfit(const RowMap& row) {
  for (const GuardedColumn& guarded : columns_) {
    std::optional<Misfit> misfit;
    for (const std::span<const Cell> image : {row.after, row.before}) {
      if (!misfit && !image.empty())
        misfit = test(guarded, plan_.columns[guarded.column], image[guarded.column]);
    }
    if (!misfit && row.kind == RowKind::kInsert && guarded.fill.value &&
        cell_in(row.after, {}, guarded.column) == nullptr)
      misfit = test(guarded, guarded.fill.value->plan(), guarded.fill.value->cell());
    if (misfit) return misfit;
  }
  return std::nullopt;
}

std::optional<ValueGuard::Misfit> ValueGuard::test(const GuardedColumn& guarded, const ColumnPlan& column,
                                                   const Cell& cell) {
  constexpr std::size_t kShownUnits = 60;
  const TargetTypes& types = dialect_.types();
  const Value value = dialect_.stored(column, cell, *guarded.target, scratch_);
  if (value.kind == Value::Kind::kNull ||
      (types.holds(value, *guarded.target) && (!guarded.may_merge || types.stays_apart(value.text)) &&
       (!guarded.has_rule || is_within_type(value, *guarded.target, types))))
    return std::nullopt;
  return Misfit{&plan_.table->columns[guarded.column], guarded.target,
                value.kind == Value::Kind::kBytes ? hex_literal(value.text.substr(0, kShownUnits / 2))
                                                  : printable(first_utf16_units(value.text, kShownUnits))};
}

}  // namespace rowcast::sql
