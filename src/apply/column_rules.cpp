#include "column_rules.h"

#include "rowcast/row/value_text.h"

namespace rowcast {

ColumnRules::Outcome ColumnRules::apply(const std::shared_ptr<const Plan>& plan, const RowMap& row) {
  constexpr std::size_t kMostPlans = 4096;
  if (rules_.size() == kMostPlans) rules_.clear();
  auto found = rules_.find(plan);
  if (found == rules_.end()) {
    Rules rules{CopyFilter(filter_, config_.transforms, *plan),
                filter_.hides_rows_of(plan->table->name, nullptr)};
    found = rules_.emplace(plan, std::move(rules)).first;
  }
  Rules& rules = found->second;
  if (row.kind == RowKind::kUpdate && rules.has_any) return apply_to_update(*plan, rules, row);
  const auto [change, doubt] = rules.filter.apply(row);
  return {change, doubt == CopyFilter::Doubt::kNone};
}

ColumnRules::Outcome ColumnRules::apply_to_update(const Plan& plan, Rules& rules, const RowMap& row) {
  using enum CopyFilter::Doubt;
  const auto [change, doubt] = rules.filter.apply(row);
  const auto target = rows_.target_of(plan);
  const Table& sent = *plan.table;
  if (!target || doubt == kAlways || !sql::has_key_for(target->shape, sent) ||
      !filter_.hides_rows_of(sent.name, &target->shape))
    return {change, doubt == kNone};

  // Where a message has no old values, its reader has taken the new ones for them.
  const std::vector<std::size_t> key = target->shape.row_key();
  std::vector<Cell> old_key(row.before.size());
  bool has_old_values = false;
  for (std::size_t i = 0; i < old_key.size(); ++i) {
    const Column* const column =
        sql::copied_column(config_, rows_.dialect(), sent.name, sent.columns[i], target->shape).target;
    if (column != nullptr && std::ranges::count(key, column - target->shape.columns.data()) > 0) {
      old_key[i] = row.before[i];
    } else {
      has_old_values |= !has_same_bytes(row.before[i], data_cell(row, i));
    }
  }
  if (has_old_values && doubt == kNone) return {change};
  if (!change) {
    RowMap removal = row;
    removal.kind = RowKind::kDelete;
    removal.after = {};
    return rows_.has(plan, old_key) ? Outcome{removal} : Outcome{};
  }
  const bool is_partial = doubt != kNone || rows_.sent_columns(plan).find('0') != std::string::npos;
  if (!is_partial || change->kind == RowKind::kDelete || rows_.has(plan, old_key)) return {change};
  // The row was outside the rules, and stays there unless the update has set a column that they test.
  return {.is_certain = rules.filter.passes_all()};
}

}  // namespace rowcast
