#include "row_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "versions.h"

namespace rowcast::sql {

ClickhouseRowWriter::ClickhouseRowWriter(const Dialect& dialect, const RowWriterSetup& setup)
    : RowWriter(dialect, setup) {
  require_whole_key();
  set_bulk_text("");
}

void ClickhouseRowWriter::write_change(const RowMap& row, Moment moment, TableWriter::Mode /*mode*/,
                                       Batch& batch) {
  const bool ends_old =
      row.kind == RowKind::kDelete ||
      (row.kind == RowKind::kUpdate &&
       (key_.empty() || key_of(row.before, {}, old_key_) != key_of(row.after, row.before, new_key_)));
  if (row.kind == RowKind::kUpdate && !key_.empty() &&
      !(has_all_columns(row.after, row.before) && covers_target_)) {
    write_partial_update(row, new_row_version(moment.version), batch);
  } else if (row.kind != RowKind::kDelete) {
    append_row(row.after, row.before, new_row_version(moment.version), Mark::kLive, batch);
  }
  if (ends_old) append_row(row.before, {}, old_row_version(moment.version), Mark::kDeleted, batch);
}

void ClickhouseRowWriter::write_partial_update(const RowMap& row, std::uint64_t stored_version,
                                               Batch& batch) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const Column& column : target_->shape.columns) {
    const auto written = std::ranges::find(columns_, &column, &WrittenColumn::target);
    const bool is_given =
        written != columns_.end() && cell_in(row.after, row.before, written->column) != nullptr;
    names.push_back(dialect_.quote(column.name));
    values.push_back(fmt::format(
        "{} AS rowcast_{}",
        is_given ? literal_of(*written, row.after, row.before, tuple_) : std::string_view(names.back()),
        names.size()));
  }
  add(fmt::format("INSERT INTO {0} ({1},{2},{3}) SELECT {4}, toUInt64({5}), toUInt8(0) AS rowcast_0 FROM "
                  "{0} FINAL WHERE {6} AND NOT {3}",
                  text_->table, fmt::join(names, ","), kVersionColumn, kDeletedColumn,
                  fmt::join(values, ", "), stored_version, key_condition(row.before, {})),
      batch);
}

void ClickhouseRowWriter::append_row(Image image, Image fallback, std::uint64_t stored_version, Mark mark,
                                     Batch& batch) {
  constexpr std::size_t kMarkBytes = 24;
  tuple_.truncate(tuple_of(image, fallback).size() - 1);
  tuple_.end_at(fmt::format_to(tuple_.room(kMarkBytes), ",{},{:d})", stored_version, mark == Mark::kDeleted));
  batch.put(text_, "", tuple_.text());
}

}  // namespace rowcast::sql
