#pragma once
#include "../rows/row_writer.h"
#include "kept_table.h"

namespace rowcast::sql {

// Passes on the changes to a table that keeps old rows, with their values as the target keeps them.
class KeptRowWriter final : public RowWriter {
 public:
  using Take = std::function<void(KeptChange change)>;

  KeptRowWriter(const Dialect& dialect, const RowWriterSetup& setup, Take take);

 private:
  enum class IfAbsent { kUnknown, kDefault };

  void write_change(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch) override;
  RowValues values_of(Image image, IfAbsent if_absent);

  Take take_;
};

}  // namespace rowcast::sql
