#include "row_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/log.h"

namespace rowcast::sql {

RowWriter::RowWriter(const Dialect& dialect, std::shared_ptr<const Plan> plan,
                     std::shared_ptr<const TargetTable> target, const CopyConfig& config,
                     const WriteRules& rules)
    : dialect_(dialect),
      config_(config),
      plan_(std::move(plan)),
      target_(std::move(target)),
      is_versioned_(!dialect.traits().has_transactions) {
  const Table& shape = target_->shape;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < plan_->table->columns.size(); ++i) {
    const Column& column = plan_->table->columns[i];
    const CopiedColumn copied = copied_column(config, dialect, plan_->table->name, column, shape);
    if (copied.target == nullptr || copied.target->generated) continue;
    names.push_back(dialect.quote(copied.target->name));
    fields_.push_back({i, copied.target, names.back(),
                       rules.assigned.empty() || std::ranges::count(rules.assigned, column.name) > 0,
                       copied.form == CopiedColumn::Form::kHashed, Fill(column)});
  }
  if (fields_.empty())
    throw TargetRefused("{} has none of the columns of {}", dialect.qualified(shape.name),
                        plan_->table->name.quoted());
  for (const Column& column : shape.columns) {
    if (column.generated || std::ranges::count(fields_, &column, &Field::target) > 0) continue;
    covers_target_ = false;
    can_insert_ &= column.nullable || column.auto_increment || column.default_kind != DefaultKind::kNone;
  }

  std::vector<std::size_t> key = rules.key.empty() ? shape.row_key() : std::vector<std::size_t>();
  for (const std::string& name : rules.key) key.push_back(shape.find_column(name).value_or(0));
  std::vector<std::string> key_names;
  for (const std::size_t column : key) {
    const auto field = std::ranges::find(fields_, &shape.columns[column], &Field::target);
    if (field == fields_.end()) continue;
    key_.push_back(&*field);
    key_names.push_back(field->name);
  }
  if (key_.size() != key.size() && is_versioned_)
    throw TargetRefused("the rows of {} lack a column of the copy's key, so they would merge",
                        plan_->table->name.quoted());
  if (key_.size() != key.size()) key_.clear();
  std::vector<std::string> others;
  for (const Field& field : fields_) {
    if (field.is_assigned && std::ranges::count(key_, &field) == 0) others.push_back(field.name);
    if (field.fill.is_unreadable || field.fill.is_zoned || is_omitted_virtual(field))
      hard_to_fill_.push_back(&field);
  }
  if (is_versioned_) names.insert(names.end(), {kVersionColumn, kDeletedColumn});
  const std::string table = dialect.qualified(shape.name);
  text_ = std::make_shared<BulkText>(BulkText{
      plan_->table->name, table, fmt::format("INSERT INTO {} ({}) VALUES ", table, fmt::join(names, ",")),
      key_.empty() ? "" : dialect.upsert_clause(key_names, others), key_.size() == 1 ? key_[0]->name : ""});
}

void RowWriter::write(const RowMap& row, std::uint64_t version, TableWriter::Mode mode, Batch& batch) {
  for (const Field* field : hard_to_fill_) {
    if (row.kind != RowKind::kDelete && cell_in(row.after, {}, field->column) == nullptr)
      judge_absence(*field, row.kind);
  }
  if (is_versioned_) return write_versioned(row, 2 * version, batch);
  if (mode == TableWriter::Mode::kPlainInsert)
    return add(text_->insert + std::string(tuple_of(row.after, {})), batch);
  if (mode == TableWriter::Mode::kPlainUpdate) {
    return add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table, assignments(row.after, false),
                           key_condition(row.after, {})),
               batch);
  }
  key_.empty() ? write_keyless(row, batch) : write_keyed(row, batch);
}

bool RowWriter::is_omitted_virtual(const Field& field) const {
  const Column& column = plan_->table->columns[field.column];
  return plan_->omits_virtual_columns && column.generated && column.period_role == PeriodRole::kNone;
}

void RowWriter::judge_absence(const Field& field, RowKind kind) {
  constexpr std::string_view kRemedy =
      "get past this change with exclude_columns, and then run rowcast verify --repair without that option.";
  const TableName& table = plan_->table->name;
  if (is_omitted_virtual(field)) {
    throw Error(
        "A change to {} was logged without the generated column {}, which only the server can compute. To do "
        "without it, drop it in the copy and keep exclude_columns={}.{}.{}. To copy it, the source needs "
        "binlog_row_image=FULL and a release that logs it, which MariaDB 11.8.7 to 11.8.9 do not; {}",
        table.quoted(), field.name, table.database, table.table, plan_->table->columns[field.column].name,
        kRemedy);
  }
  if (kind != RowKind::kInsert) return;
  if (field.fill.is_unreadable) {
    throw Error(
        "An insert into {} was logged without the column {}, whose default rowcast cannot work out. Set "
        "binlog_row_image=FULL, {}",
        table.quoted(), field.name, kRemedy);
  }
  if (std::exchange(has_warned_of_zone_, true)) return;
  log::warn(
      "An insert into {} was logged without the TIMESTAMP {}, whose default is taken as UTC. If it was "
      "declared in another time zone, set binlog_row_image=FULL and run rowcast verify --repair.",
      table.quoted(), field.name);
}

void RowWriter::write_keyed(const RowMap& row, Batch& batch) {
  if (row.kind == RowKind::kInsert) return put(key_of(row.after, {}, new_key_), row.after, {}, batch);
  const std::string_view old_key = key_of(row.before, {}, old_key_);
  if (row.kind == RowKind::kDelete && !target_->has_constraints) return batch.erase(text_, old_key);
  if (row.kind == RowKind::kDelete)
    return add(fmt::format("DELETE FROM {} WHERE {}", text_->table, key_condition(row.before, {})), batch);
  const std::string_view new_key = key_of(row.after, row.before, new_key_);
  const bool is_complete = is_whole(row.after, row.before) && can_insert_;
  const bool moves = new_key != old_key;
  // An UPDATE keeps the columns that the change does not have.
  if (!is_complete || (moves && (!covers_target_ || target_->has_constraints))) {
    if (const std::string set = assignments(row.after, true); !set.empty()) {
      add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table, set, key_condition(row.before, {})), batch);
    }
  } else if (moves) {
    batch.erase(text_, old_key);
  }
  if (is_complete) put(new_key, row.after, row.before, batch);
}

void RowWriter::write_keyless(const RowMap& row, Batch& batch) {
  std::vector<std::string> tests;
  for (const Field& field : fields_) {
    if (cell_in(row.before, {}, field.column) != nullptr)
      tests.push_back(
          dialect_.is_same(*field.target, std::string(literal_of(field, row.before, {}, tuple_))));
  }
  if (row.kind != RowKind::kInsert) {
    if (!is_whole(row.before, {}) && row.kind == RowKind::kUpdate) {
      return add(fmt::format("UPDATE {} SET {} WHERE {}", text_->table, assignments(row.after, true),
                             fmt::join(tests, " AND ")),
                 batch);
    }
    add(dialect_.delete_one(target_->shape.name, fmt::format("{}", fmt::join(tests, " AND "))), batch);
  }
  if (row.kind != RowKind::kDelete) put("", row.after, row.before, batch);
}

// Without a key, the table is a log in which a marked row cancels an equal one.
void RowWriter::write_versioned(const RowMap& row, std::uint64_t version, Batch& batch) {
  const bool ends_old =
      row.kind == RowKind::kDelete ||
      (row.kind == RowKind::kUpdate &&
       (key_.empty() || key_of(row.before, {}, old_key_) != key_of(row.after, row.before, new_key_)));
  if (row.kind == RowKind::kUpdate && !key_.empty() && !(is_whole(row.after, row.before) && covers_target_)) {
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const Column& column : target_->shape.columns) {
      const auto field = std::ranges::find(fields_, &column, &Field::target);
      const bool is_given =
          field != fields_.end() && cell_in(row.after, row.before, field->column) != nullptr;
      names.push_back(dialect_.quote(column.name));
      values.push_back(fmt::format(
          "{} AS rowcast_{}",
          is_given ? literal_of(*field, row.after, row.before, tuple_) : std::string_view(names.back()),
          names.size()));
    }
    add(fmt::format("INSERT INTO {0} ({1},{2},{3}) SELECT {4}, toUInt64({5}), toUInt8(0) AS rowcast_0 FROM "
                    "{0} FINAL WHERE {6} AND NOT {3}",
                    text_->table, fmt::join(names, ","), kVersionColumn, kDeletedColumn,
                    fmt::join(values, ", "), version + 1, key_condition(row.before, {})),
        batch);
  } else if (row.kind != RowKind::kDelete) {
    batch.put(text_, "", versioned_tuple_of(row.after, row.before, version + 1, false));
  }
  if (ends_old) batch.put(text_, "", versioned_tuple_of(row.before, {}, version, true));
}

void RowWriter::put(std::string_view key, Image image, Image fallback, Batch& batch) {
  const std::string_view tuple = tuple_of(image, fallback);
  if (needs_leniency_ || target_->has_constraints)
    return add(fmt::format("{}{}{}", text_->insert, tuple, text_->upsert_clause), batch);
  batch.put(text_, key, tuple);
}

void RowWriter::add(std::string statement, Batch& batch) {
  const auto [before, after] =
      std::exchange(needs_leniency_, false) ? dialect_.leniency() : std::pair<std::string, std::string>();
  if (!before.empty()) batch.add(text_->table, {before});
  batch.add(text_->table, {std::move(statement), text_->subject});
  if (!after.empty()) batch.add(text_->table, {after});
}

Value RowWriter::value_of(const Field& field, Image image, Image fallback) {
  const auto stored = [&](const ColumnPlan& column, const Cell& cell) {
    return field.is_hashed ? hashed_value(config_, column, cell, scratch_)
                           : dialect_.stored(column, cell, *field.target, scratch_);
  };
  Value value;
  if (const Cell* const cell = cell_in(image, fallback, field.column)) {
    value = stored(plan_->columns[field.column], *cell);
  } else if (field.fill.value) {
    value = stored(field.fill.value->plan(), field.fill.value->cell());
  }
  // The source keeps an ENUM that it was given no label for as an empty string.
  needs_leniency_ |=
      field.target->type == ColumnType::kEnum && value.kind == Value::Kind::kText && value.text.empty();
  return value;
}

std::string_view RowWriter::tuple_of(Image image, Image fallback) {
  tuple_.reset(kKeptScratchBytes);
  for (const Field& field : fields_) {
    tuple_.append(tuple_.empty() ? '(' : ',');
    dialect_.append_in_tuple(value_of(field, image, fallback), *field.target, tuple_);
  }
  tuple_.append(')');
  return tuple_.text();
}

std::string_view RowWriter::versioned_tuple_of(Image image, Image fallback, std::uint64_t version,
                                               bool is_deleted) {
  constexpr std::size_t kMarkBytes = 24;
  tuple_.truncate(tuple_of(image, fallback).size() - 1);
  tuple_.end_at(fmt::format_to(tuple_.room(kMarkBytes), ",{},{:d})", version, is_deleted));
  return tuple_.text();
}

std::string_view RowWriter::literal_of(const Field& field, Image image, Image fallback, Buffer& out) {
  out.reset(kKeptScratchBytes);
  dialect_.append_literal(value_of(field, image, fallback), *field.target, out);
  return out.text();
}

std::string_view RowWriter::key_of(Image image, Image fallback, Buffer& out) {
  return key_.size() == 1 ? literal_of(*key_[0], image, fallback, out)
                          : write_condition(image, fallback, out);
}

std::string_view RowWriter::key_condition(Image image, Image fallback) {
  return write_condition(image, fallback, condition_);
}

std::string_view RowWriter::write_condition(Image image, Image fallback, Buffer& out) {
  if (key_.empty()) throw TargetRefused("{} has no key by which to find the row", text_->table);
  out.clear();
  for (const Field* field : key_) {
    out.append(out.empty() ? "(" : " AND ");
    out.append(field->name);
    out.append(" = ");
    dialect_.append_literal(value_of(*field, image, fallback), *field->target, out);
  }
  out.append(')');
  return out.text();
}

std::string RowWriter::assignments(Image image, bool with_key) {
  std::string list;
  for (const Field& field : fields_) {
    if (cell_in(image, {}, field.column) == nullptr ||
        (!with_key && (!field.is_assigned || std::ranges::count(key_, &field) > 0)))
      continue;
    list +=
        fmt::format("{}{} = {}", list.empty() ? "" : ", ", field.name, literal_of(field, image, {}, tuple_));
  }
  return list;
}

bool RowWriter::is_whole(Image image, Image fallback) const {
  return std::ranges::all_of(
      fields_, [&](const Field& field) { return cell_in(image, fallback, field.column) != nullptr; });
}

}  // namespace rowcast::sql
