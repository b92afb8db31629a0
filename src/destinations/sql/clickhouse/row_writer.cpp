#include "row_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "../rows/row_statements.h"
#include "partial_updates.h"
#include "versions.h"

namespace rowcast::sql {

ClickhouseRowWriter::ClickhouseRowWriter(const Dialect& dialect, const RowWriterSetup& setup,
                                         Format preferred)
    : RowWriter(dialect, setup) {
  require_whole_key();
  set_bulk_text("");
  for (const WrittenColumn& written : columns_) {
    if (const auto column = RowBinaryColumn::of(*written.target)) binary_.push_back(*column);
  }
  if (preferred != Format::kRowBinary || binary_.size() != columns_.size()) {
    binary_.clear();
    return;
  }
  BulkText text = *text_;
  insert_values_ = std::exchange(
      text.insert, fmt::format("INSERT INTO {} ({}) FORMAT RowBinary\n", text.table, text.columns));
  text.joint = "";
  text_ = std::make_shared<BulkText>(std::move(text));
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
  constexpr std::size_t kValueBytes = 128;
  const bool moves = key_of(row.before, {}, old_key_) != key_of(row.after, row.before, new_key_);
  PartialUpdates::Values values = {
      {dialect_.quote(kVersionColumn), fmt::format("toUInt64({})", stored_version)}};
  std::size_t bytes = 2 * kValueBytes;
  for (const WrittenColumn& written : columns_) {
    if (cell_in(row.after, row.before, written.column) == nullptr ||
        (!moves && std::ranges::count(key_, &written) > 0))
      continue;
    const std::string_view literal = literal_of(written, row.after, row.before, tuple_);
    values[written.name] = literal == "NULL" ? "NULL" : dialect_.typed(std::string(literal), *written.target);
    bytes += kValueBytes + literal.size();
  }
  std::string key(key_condition(row.before, {}));
  if (moves) {
    PartialUpdates alone(dialect_, target_);
    alone.add(std::move(key), std::move(values));
    return add(alone.statements().at(0), batch);
  }
  std::unique_ptr<Batch::Sequel>& gathered = batch.sequel(text_, bytes);
  if (!gathered) gathered = std::make_unique<PartialUpdates>(dialect_, target_);
  dynamic_cast<PartialUpdates&>(*gathered).add(std::move(key), std::move(values));
}

void ClickhouseRowWriter::append_row(Image image, Image fallback, std::uint64_t stored_version, Mark mark,
                                     Batch& batch) {
  constexpr std::size_t kMarkBytes = 24;
  if (Batch::Sequel* const gathered = batch.sequel(text_, 0).get())
    dynamic_cast<PartialUpdates&>(*gathered).cancel(key_condition(image, fallback));
  if (!binary_.empty() && write_binary_row(image, fallback, stored_version, mark))
    return batch.put(text_, "", tuple_.text());
  tuple_.truncate(tuple_of(image, fallback).size() - 1);
  tuple_.end_at(fmt::format_to(tuple_.room(kMarkBytes), ",{},{:d})", stored_version, mark == Mark::kDeleted));
  binary_.empty() ? batch.put(text_, "", tuple_.text())
                  : add(insert_values_ + std::string(tuple_.text()), batch);
}

bool ClickhouseRowWriter::write_binary_row(Image image, Image fallback, std::uint64_t stored_version,
                                           Mark mark) {
  tuple_.reset(kKeptScratchBytes);
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (!binary_[i].append(value_of(columns_[i], image, fallback), tuple_)) return false;
  }
  tuple_.append(std::string_view(reinterpret_cast<const char*>(&stored_version), sizeof stored_version));
  tuple_.append(static_cast<char>(mark == Mark::kDeleted));
  return true;
}

}  // namespace rowcast::sql
