#pragma once
#include "rowcast/base/buffer.h"
#include "rowcast/row/row_map.h"
#include "rowcast/transform/table_names.h"

namespace rowcast {

// Gives the rows of one plan of a shard their kSourceColumn.
class ShardRows {
 public:
  ShardRows(const Plan& plan, const TableNames& names);

  // This is the plan of the rows that apply() gives. Its table keeps the source's name.
  [[nodiscard]] const std::shared_ptr<const Plan>& plan() const { return plan_; }
  // The result lasts until the next call.
  [[nodiscard]] RowMap apply(const RowMap& row) {
    RowMap extended = row;
    extended.plan = plan_.get();
    extended.before = extend(row.before, before_);
    extended.after = extend(row.after, after_);
    return extended;
  }

 private:
  static std::span<const Cell> extend(std::span<const Cell> image, std::vector<Cell>& cells) {
    if (image.empty()) return {};
    std::copy_n(image.begin(), cells.size() - 1, cells.begin());
    return cells;
  }

  std::shared_ptr<const Plan> plan_;
  Buffer id_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

}  // namespace rowcast
