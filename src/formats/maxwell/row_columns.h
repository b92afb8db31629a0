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

  // For those who write the rest of the object themselves. Appends a comma and the member of the projection's
  // kept column at `place`, unless that is a null which the options leave out.
  void append_member(std::size_t place, const Cell& cell, Buffer& out) const;
  [[nodiscard]] std::string_view comma_and_name(std::size_t place) const { return members_[place].name; }

 private:
  struct Member {
    std::size_t column;
    std::string_view name;  // It lies in `names_`, and has a comma before it.
    ValueWriter value;
    std::size_t start = 0;  // This is where an update's new value and its name begin in the output.
  };

  char* write_value(const Member& member, const Cell& cell, char* at, Buffer& out) const;
  char* write_member(const Member& member, const Cell& cell, char* at, Buffer& out) const;
  char* write_inline(const Member& member, const Cell& cell, char* at, Buffer& out) const;
  [[nodiscard]] bool is_null(const Member& member, const Cell& cell) const;

  void append_image(const Cell* cells, Buffer& out) const;
  void append_update(const Cell* before, const Cell* after, Buffer& out);
  char* write_old(const Cell* before, const Cell* after, std::size_t data_end, char* at, Buffer& out) const;

  const Table* table_;
  Buffer names_;
  std::vector<Member> members_;  // There is one for each column that the projection keeps.
  bool keeps_nulls_;
  std::size_t room_;  // One image fits in this many bytes, but for its long values.
};

}  // namespace rowcast
