#include "kept_row_writer.h"

namespace rowcast::sql {

KeptRowWriter::KeptRowWriter(const Dialect& dialect, const RowWriterSetup& setup, Take take)
    : RowWriter(dialect, setup), take_(std::move(take)) {
  require_whole_key();
}

void KeptRowWriter::write_change(const RowMap& row, Moment moment, TableWriter::Mode /*mode*/,
                                 Batch& /*batch*/) {
  using enum KeptChange::Kind;
  if (row.kind == RowKind::kInsert) {
    return take_({.kind = row.snapshot == SnapshotMark::kNone ? kInsert : kSnapshotRow,
                  .moment = moment,
                  .after = values_of(row.after, IfAbsent::kDefault)});
  }
  const Image after = row.kind == RowKind::kUpdate ? row.after : Image();
  take_({.kind = row.kind == RowKind::kUpdate ? kUpdate : kDelete,
         .moment = moment,
         .before = values_of(row.before, IfAbsent::kUnknown),
         .after = after.empty() ? RowValues() : values_of(after, IfAbsent::kUnknown),
         .is_complete = has_all_columns(after, row.before)});
}

RowValues KeptRowWriter::values_of(Image image, IfAbsent if_absent) {
  const std::vector<Column>& targets = target_->shape.columns;
  RowValues values(targets.size());
  for (const WrittenColumn& written : columns_) {
    if (if_absent == IfAbsent::kUnknown && cell_in(image, {}, written.column) == nullptr) continue;
    const Value value = value_of(written, image, {});
    values[written.target - targets.data()] = {value.kind, std::string(value.text)};
  }
  return values;
}

}  // namespace rowcast::sql
