#pragma once
#include <vector>

#include "../value_writer.h"
#include "rowcast/transform/projection.h"

namespace rowcast {

// Writes the `data` and `old` of one plan's rows.
class RowColumns {
 public:
  RowColumns(const Projection& projection, const OutputConfig& config, Buffer& scratch);

  // Appends `"data":{...}`, then `,"old":{...}` if any value changed. Throws DecodeError, naming the column.
  void append(const RowMap& row, Buffer& out) {
    if (row.kind == RowKind::kUpdate) return append_update(row.before.data(), row.after.data(), out);
    append_image((row.kind == RowKind::kDelete ? row.before : row.after).data(), out);
  }

 private:
  struct Field {
    std::size_t column;
    std::string_view name;  // In `names_`, with a comma before it.
    ValueWriter value;
    std::size_t start = 0;  // Of an update's new value and its name in the output.
  };

  char* write_value(const Field& field, const Cell& cell, char* at, Buffer& out) const;
  char* write_field(const Field& field, const Cell& cell, char* at, Buffer& out) const;
  char* write_inline(const Field& field, const Cell& cell, char* at, Buffer& out) const;
  [[nodiscard]] bool is_null(const Field& field, const Cell& cell) const;

  void append_image(const Cell* cells, Buffer& out) const;
  void append_update(const Cell* before, const Cell* after, Buffer& out);
  char* write_old(const Cell* before, const Cell* after, std::size_t data_end, char* at, Buffer& out) const;

  const Table* table_;
  Buffer names_;
  std::vector<Field> fields_;  // Without the excluded columns.
  bool keeps_nulls_;
  std::size_t room_;  // For all of one image but its long values.
};

}  // namespace rowcast
