#pragma once
#include <memory>
#include <optional>
#include <vector>

#include "rowcast/row/filter.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Applies one table's column rules for a copy, which has to hold exactly the rows that pass. An update that
// takes a row out of the rules becomes a delete, and one that brings a row in becomes an insert.
class CopyFilter {
 public:
  // What a partial image leaves open, until its row is read from the source.
  enum class Doubt {
    kNone,
    kIfMissing,  // The copy is right if it has the row.
    kAlways,
  };
  struct Outcome {
    std::optional<RowMap> change;  // What the copy is to be given. It is valid until the next call.
    Doubt doubt = Doubt::kNone;
  };

  CopyFilter(const Filter& filter, const Transforms& transforms, const Plan& plan);

  [[nodiscard]] bool passes_all() const { return rules_ == nullptr; }
  [[nodiscard]] Outcome apply(const RowMap& row);

 private:
  [[nodiscard]] Outcome apply_to_update(const RowMap& row);
  [[nodiscard]] bool has_copied_columns(const RowMap& row) const;
  [[nodiscard]] bool moves_key(const RowMap& row) const;
  [[nodiscard]] RowMap as_insert(const RowMap& row);

  std::unique_ptr<RowFilter> rules_;
  std::vector<std::size_t> key_;
  std::vector<std::size_t> copied_columns_;
  std::vector<Cell> cells_;
};

}  // namespace rowcast
