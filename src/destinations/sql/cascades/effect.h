#pragma once
#include <optional>

#include "rowcast/base/buffer.h"
#include "rowcast/chunk/cascade_graph.h"

namespace rowcast::sql {

// A value of a parent's row, which outlives its chunk.
class HeldCell {
 public:
  HeldCell(std::shared_ptr<const Plan> plan, std::size_t column, const Cell& cell)
      : plan_(std::move(plan)), column_(column) {
    bytes_.append(Bytes(cell.data, cell.size));
  }

  [[nodiscard]] const ColumnPlan& plan() const { return plan_->columns[column_]; }
  [[nodiscard]] Cell cell() const {
    return {bytes_.bytes().data(), static_cast<std::uint32_t>(bytes_.size()), Cell::State::kValue};
  }

 private:
  std::shared_ptr<const Plan> plan_;
  std::size_t column_;
  Buffer bytes_;
};

struct NewValue {
  std::size_t column;
  std::shared_ptr<const HeldCell> cell;  // It is null for NULL.
};

// What happens to some rows of a table: they get these values or, without any, they are deleted.
struct Effect {
  std::vector<NewValue> values;

  [[nodiscard]] bool deletes() const { return values.empty(); }
  // Whether it gives a column another value than NULL.
  [[nodiscard]] bool moves_keys() const;
  [[nodiscard]] std::vector<std::size_t> columns() const;
  // Returns what it does to those rows' children, if anything.
  [[nodiscard]] std::optional<Effect> through(const CascadeLink& link) const;
};

}  // namespace rowcast::sql
