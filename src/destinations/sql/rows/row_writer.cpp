#include "row_writer.h"

#include <fmt/format.h>

#include <algorithm>

#include "rowcast/base/log.h"

namespace rowcast::sql {

RowWriter::RowWriter(const Dialect& dialect, const RowWriterSetup& setup)
    : dialect_(dialect), plan_(setup.plan), target_(setup.target), config_(setup.config) {
  const WriteRules& rules = setup.rules;
  const Table& shape = target_->shape;
  for (std::size_t i = 0; i < plan_->table->columns.size(); ++i) {
    const Column& column = plan_->table->columns[i];
    const CopiedColumn copied = copied_column(config_, dialect, plan_->table->name, column, shape);
    if (copied.target == nullptr || copied.target->generated) continue;
    columns_.push_back({i, copied.target, dialect.quote(copied.target->name),
                        rules.assigned.empty() || std::ranges::count(rules.assigned, column.name) > 0, copied,
                        Fill(column)});
  }
  if (columns_.empty())
    throw TargetRefused("{} has none of the columns of {}", dialect.qualified(shape.name),
                        plan_->table->name.quoted());
  for (const Column& column : shape.columns) {
    if (column.generated || std::ranges::count(columns_, &column, &WrittenColumn::target) > 0) continue;
    // Another shard's column is NULL in these rows.
    if (target_->shard && std::ranges::count(target_->shard->columns, column.name) > 0) continue;
    covers_target_ = false;
    can_insert_ &= column.nullable || column.auto_increment || column.default_kind != DefaultKind::kNone;
  }

  std::vector<std::size_t> key = rules.key.empty() ? shape.row_key() : std::vector<std::size_t>();
  for (const std::string& name : rules.key) key.push_back(shape.find_column(name).value_or(0));
  for (const std::size_t column : key) {
    const auto written = std::ranges::find(columns_, &shape.columns[column], &WrittenColumn::target);
    if (written != columns_.end()) key_.push_back(&*written);
  }
  lacks_key_column_ = key_.size() != key.size();
  if (lacks_key_column_) key_.clear();
  for (const WrittenColumn& written : columns_) {
    if (written.fill.is_unreadable || written.fill.is_zoned || is_omitted_virtual(written))
      hard_to_fill_.push_back(&written);
  }
}

void RowWriter::require_whole_key() const {
  if (lacks_key_column_) {
    throw TargetRefused("the rows of {} lack a column of the copy's key, so they would merge",
                        plan_->table->name.quoted());
  }
}

void RowWriter::set_bulk_text(std::string upsert_clause) {
  std::vector<std::string_view> names;
  for (const WrittenColumn& written : columns_) names.emplace_back(written.name);
  names.insert(names.end(), dialect_.kind().own_columns.begin(), dialect_.kind().own_columns.end());
  const std::string table = dialect_.qualified(target_->shape.name);
  const std::string columns = fmt::format("{}", fmt::join(names, ","));
  text_ = std::make_shared<BulkText>(
      BulkText{plan_->table->name, table, fmt::format("INSERT INTO {} ({}) VALUES ", table, columns),
               std::move(upsert_clause), key_.size() == 1 ? dialect_.exact(*key_[0]->target) : "", columns});
}

void RowWriter::write(const RowMap& row, Moment moment, TableWriter::Mode mode, Batch& batch) {
  for (const WrittenColumn* written : hard_to_fill_) {
    if (row.kind != RowKind::kDelete && cell_in(row.after, {}, written->column) == nullptr)
      check_missing_value(*written, row.kind);
  }
  write_change(row, moment, mode, batch);
}

bool RowWriter::is_omitted_virtual(const WrittenColumn& written) const {
  const Column& column = plan_->table->columns[written.column];
  return plan_->omits_virtual_columns && column.generated && column.period_role == PeriodRole::kNone;
}

void RowWriter::check_missing_value(const WrittenColumn& written, RowKind kind) {
  constexpr std::string_view kRemedy =
      "get past this change with exclude_columns, and then run rowcast verify --repair without that option.";
  const TableName& table = plan_->table->name;
  if (is_omitted_virtual(written)) {
    throw Error(
        "A change to {} was logged without the generated column {}, which only the server can compute. To do "
        "without it, drop it in the copy and keep exclude_columns={}.{}.{}. To copy it, the source needs "
        "binlog_row_image=FULL and a release that logs it, which MariaDB 11.8.7 to 11.8.9 do not; {}",
        table.quoted(), written.name, table.database, table.table, plan_->table->columns[written.column].name,
        kRemedy);
  }
  if (kind != RowKind::kInsert) return;
  if (written.fill.is_unreadable) {
    throw Error(
        "An insert into {} was logged without the column {}, whose default rowcast cannot work out. Set "
        "binlog_row_image=FULL, {}",
        table.quoted(), written.name, kRemedy);
  }
  if (std::exchange(has_warned_of_zone_, true)) return;
  log::warn(
      "An insert into {} was logged without the TIMESTAMP {}, whose default is taken as UTC. If it was "
      "declared in another time zone, set binlog_row_image=FULL and run rowcast verify --repair.",
      table.quoted(), written.name);
}

void RowWriter::add(std::string statement, Batch& batch) {
  const auto [before, after] =
      std::exchange(needs_leniency_, false) ? dialect_.leniency() : std::pair<std::string, std::string>();
  if (!before.empty()) batch.add(text_->table, {before});
  batch.add(text_->table, {std::move(statement), text_->subject});
  if (!after.empty()) batch.add(text_->table, {after});
}

Value RowWriter::value_of(const WrittenColumn& written, Image image, Image fallback) {
  const auto stored = [&](const ColumnPlan& column, const Cell& cell) {
    return copied_value(config_, dialect_, written.copied, column, cell, scratch_);
  };
  Value value;
  if (const Cell* const cell = cell_in(image, fallback, written.column)) {
    value = stored(plan_->columns[written.column], *cell);
  } else if (written.fill.value) {
    value = stored(written.fill.value->plan(), written.fill.value->cell());
  }
  needs_leniency_ |= needs_leniency(value, *written.target);
  return value;
}

std::string_view RowWriter::tuple_of(Image image, Image fallback) {
  tuple_.reset(kKeptScratchBytes);
  for (const WrittenColumn& written : columns_) {
    tuple_.append(tuple_.empty() ? '(' : ',');
    dialect_.append_in_tuple(value_of(written, image, fallback), *written.target, tuple_);
  }
  tuple_.append(')');
  return tuple_.text();
}

std::string_view RowWriter::literal_of(const WrittenColumn& written, Image image, Image fallback,
                                       Buffer& out) {
  out.reset(kKeptScratchBytes);
  dialect_.append_literal(value_of(written, image, fallback), *written.target, out);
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
  for (const WrittenColumn* written : key_) {
    out.append(out.empty() ? "(" : " AND ");
    out.append(written->name);
    out.append(" = ");
    dialect_.append_literal(value_of(*written, image, fallback), *written->target, out);
  }
  out.append(')');
  return out.text();
}

bool RowWriter::has_all_columns(Image image, Image fallback) const {
  return std::ranges::all_of(columns_, [&](const WrittenColumn& written) {
    return cell_in(image, fallback, written.column) != nullptr;
  });
}

}  // namespace rowcast::sql
