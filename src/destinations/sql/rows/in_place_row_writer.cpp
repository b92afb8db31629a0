#include "in_place_row_writer.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowcast::sql {

InPlaceRowWriter::InPlaceRowWriter(const InPlaceDialect& dialect, const RowWriterSetup& setup)
    : RowWriter(dialect, setup), in_place_(dialect) {
  std::vector<std::string> key;
  for (const WrittenColumn* written : key_) key.push_back(written->name);
  std::vector<std::string> others;
  for (const WrittenColumn& written : columns_) {
    if (is_assigned_by_rules(written)) others.push_back(written.name);
  }
  set_bulk_text(key.empty() ? "" : dialect.upsert_clause(key, others));
}

void InPlaceRowWriter::write_change(const RowMap& row, Moment /*moment*/, TableWriter::Mode mode,
                                    Batch& batch) {
  if (mode == TableWriter::Mode::kPlainInsert)
    return add(text_->insert + std::string(tuple_of(row.after, {})), batch);
  if (mode == TableWriter::Mode::kPlainUpdate) {
    return add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table,
                           assignments(row.after, Assigned::kByTheRules), key_condition(row.after, {})),
               batch);
  }
  key_.empty() ? write_keyless(row, batch) : write_keyed(row, batch);
}

void InPlaceRowWriter::write_keyed(const RowMap& row, Batch& batch) {
  if (row.kind == RowKind::kInsert) return put(key_of(row.after, {}, new_key_), row.after, {}, batch);
  const std::string_view old_key = key_of(row.before, {}, old_key_);
  if (row.kind == RowKind::kDelete && !target_->has_constraints) return batch.erase(text_, old_key);
  if (row.kind == RowKind::kDelete)
    return add(fmt::format("DELETE FROM {} WHERE {}", text_->table, key_condition(row.before, {})), batch);
  const std::string_view new_key = key_of(row.after, row.before, new_key_);
  const bool is_complete = has_all_columns(row.after, row.before) && can_insert_;
  const bool moves = new_key != old_key;
  // An UPDATE keeps the columns that the change does not have.
  if (!is_complete || (moves && (!covers_target_ || target_->has_constraints))) {
    if (const std::string set = assignments(row.after, Assigned::kEveryColumn); !set.empty()) {
      add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table, set, key_condition(row.before, {})), batch);
    }
  } else if (moves) {
    batch.erase(text_, old_key);
  }
  if (is_complete) put(new_key, row.after, row.before, batch);
}

void InPlaceRowWriter::write_keyless(const RowMap& row, Batch& batch) {
  std::vector<std::string> tests;
  for (const WrittenColumn& written : columns_) {
    if (cell_in(row.before, {}, written.column) != nullptr)
      tests.push_back(
          dialect_.is_same(*written.target, std::string(literal_of(written, row.before, {}, tuple_))));
  }
  if (row.kind != RowKind::kInsert) {
    if (!has_all_columns(row.before, {}) && row.kind == RowKind::kUpdate) {
      return add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table,
                             assignments(row.after, Assigned::kEveryColumn), all_of(tests)),
                 batch);
    }
    add(in_place_.delete_one(target_->shape, all_of(tests)), batch);
  }
  if (row.kind != RowKind::kDelete) put("", row.after, row.before, batch);
}

void InPlaceRowWriter::put(std::string_view key, Image image, Image fallback, Batch& batch) {
  const std::string_view tuple = tuple_of(image, fallback);
  if (needs_leniency_ || target_->has_constraints)
    return add(fmt::format("{}{}{}", text_->insert, tuple, text_->upsert_clause), batch);
  const bool is_new = dialect_.kind().loads_bulk_rows && (key.empty() || fallback.empty());
  batch.put(text_, key, tuple, is_new ? Batch::Novelty::kLikelyNew : Batch::Novelty::kMayExist);
}

bool InPlaceRowWriter::is_assigned_by_rules(const WrittenColumn& written) const {
  return written.is_assigned && std::ranges::count(key_, &written) == 0;
}

std::string InPlaceRowWriter::assignments(Image image, Assigned assigned) {
  std::string list;
  for (const WrittenColumn& written : columns_) {
    if (cell_in(image, {}, written.column) == nullptr ||
        (assigned == Assigned::kByTheRules && !is_assigned_by_rules(written)))
      continue;
    list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", written.name,
                        literal_of(written, image, {}, tuple_));
  }
  return list;
}

}  // namespace rowcast::sql
