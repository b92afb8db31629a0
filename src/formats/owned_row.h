#pragma once
#include <string>
#include <vector>

#include "rowcast/row/row_map.h"

namespace rowcast {

// A copy of a row that outlives its chunk. Its plan must outlive it.
class OwnedRow {
 public:
  OwnedRow() = default;
  OwnedRow(const OwnedRow&) = delete;
  OwnedRow& operator=(const OwnedRow&) = delete;

  void assign(const RowMap& row);
  [[nodiscard]] const RowMap& get() const { return row_; }

 private:
  void assign_envelope(const Envelope& envelope);

  RowMap row_;
  std::vector<Cell> cells_;
  Buffer bytes_;
  Envelope envelope_;
  Gtid gtid_;
  std::string file_;
  std::string query_;
  std::string comment_;
};

}  // namespace rowcast
