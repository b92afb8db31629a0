#pragma once
#include "../rows/row_writer.h"
#include "row_binary.h"

namespace rowcast::sql {

// Writes every change as an insert with a version. A delete is a row with a mark. Without a key, the table is
// a log in which a marked row cancels an equal one.
class ClickhouseRowWriter final : public RowWriter {
 public:
  enum class Format { kValues, kRowBinary };

  ClickhouseRowWriter(const Dialect& dialect, const RowWriterSetup& setup, Format preferred);

 private:
  enum class Mark { kLive, kDeleted };

  void write_change(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch) override;
  // The columns that the change lacks are read from the stored row.
  void write_partial_update(const RowMap& row, std::uint64_t stored_version, Batch& batch);
  void append_row(Image image, Image fallback, std::uint64_t stored_version, Mark mark, Batch& batch);
  bool write_binary_row(Image image, Image fallback, std::uint64_t stored_version, Mark mark);

  std::vector<RowBinaryColumn> binary_;  // It is empty if the rows go as text.
  std::string insert_values_;
};

}  // namespace rowcast::sql
