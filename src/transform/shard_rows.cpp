#include "rowcast/transform/shard_rows.h"

#include "rowcast/transform/column_mask.h"

namespace rowcast {

ShardRows::ShardRows(const Plan& plan, const TableNames& names) {
  const auto extended = std::make_shared<Plan>(plan);
  extended->table = std::make_shared<const Table>(names.with_source_column(*plan.table));
  const std::vector<Column>& columns = extended->table->columns;
  extended->columns.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) extended->columns[i].column = &columns[i];
  extended->columns.back() = ColumnMask::text_plan(columns.back());
  plan_ = extended;
  id_.append(names.shard_id(plan.table->name));
  before_.assign(columns.size(),
                 {id_.bytes().data(), static_cast<std::uint32_t>(id_.size()), Cell::State::kValue});
  after_ = before_;
}

}  // namespace rowcast
