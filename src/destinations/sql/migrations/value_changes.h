#pragma once
#include "rowcast/schema/statement.h"
#include "table_editor.h"

// Tells what an ALTER TABLE has done to the values at the source, which the binlog does not show.
namespace rowcast::sql {

// Whether the source has kept every value as it read before, whatever the values were.
[[nodiscard]] bool keeps_values(const Column& from, const Column& to);
// Whether the source may have computed other values for the generated column at that index of `after`.
[[nodiscard]] bool is_computed_anew(const DdlChange& change, std::size_t column);

// Judges by the values that one column of the copy has, which are those that the source had.
class CopiedValues {
 public:
  CopiedValues(Dialect& dialect, const TableEditor& editor, const TargetTable& table, const Column& present)
      : dialect_(dialect), editor_(editor), table_(table), present_(present) {}

  [[nodiscard]] bool has_null();
  [[nodiscard]] bool has_value();
  // Whether the new type holds each value as it is.
  [[nodiscard]] bool fit(const Column& from, const Column& to);
  // Does so where messages may not have told the earlier type, and so goes by that of the copy.
  [[nodiscard]] bool seem_to_fit(const Column& to);
  // Whether the source has only padded or rounded these numbers, and the target can do the same.
  [[nodiscard]] bool are_rescaled(const Column& from, const Column& to);

 private:
  bool has_row(const std::string& condition);
  bool fit_integer(const Column& to);
  bool fit_text(const Column& to);

  Dialect& dialect_;
  const TableEditor& editor_;
  const TargetTable& table_;
  const Column& present_;
};

}  // namespace rowcast::sql
