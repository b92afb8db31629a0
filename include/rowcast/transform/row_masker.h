#pragma once
#include "rowcast/transform/projection.h"

namespace rowcast {

// Turns the rows of one plan into rows of a table that never had the clear values.
class RowMasker {
 public:
  explicit RowMasker(std::shared_ptr<const Projection> source);

  // This is the projection of the masked rows.
  [[nodiscard]] const std::shared_ptr<const Projection>& projection() const { return masked_; }
  // The result lasts until the next call.
  [[nodiscard]] RowMap apply(const RowMap& row);

 private:
  void mask(std::size_t column, Cell& cell);

  std::shared_ptr<const Projection> source_;
  std::shared_ptr<const Projection> masked_;
  std::vector<std::size_t> columns_;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
  Buffer texts_;
  std::vector<std::pair<Cell*, std::size_t>>
      starts_;  // The buffer may move, so cells get their addresses last.
};

}  // namespace rowcast
