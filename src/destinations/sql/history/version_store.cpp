#include "version_store.h"

#include <fmt/format.h>

#include <algorithm>

#include "kept_columns.h"
#include "rowcast/base/text.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/io/failpoint.h"
#include "rowcast/row/byte_text.h"

namespace rowcast::sql {
namespace {

constexpr char kNeedsLeniency = '!';

}  // namespace

VersionStore::VersionStore(TargetSession& session, const RowStatements& statements,
                           std::shared_ptr<const TargetTable> table)
    : session_(session),
      dialect_(session.dialect()),
      statements_(statements),
      table_(std::move(table)),
      columns_(table_->shape.columns),
      time_column_(added(table_->keep == Keep::kHistory ? kValidFromColumn : kChangedAtColumn)) {
  for (const Column& column : columns_) {
    all_columns_.push_back({kinds_.size()});
    kinds_.push_back(stored_kind(column, column));
  }
}

const Column& VersionStore::added(std::string_view name) const {
  const auto found = table_->stored_shape.find_column(name);
  if (!found) {
    throw Error("{} has lost its column {}, which sql_keep needs. Put it back, or rename or drop the table.",
                dialect_.qualified(table_->shape.name), name);
  }
  return table_->stored_shape.columns[*found];
}

std::vector<RowVersion> VersionStore::read(const std::string& condition,
                                           std::span<const Selected> selection) {
  enum : std::size_t { kRow, kSnapshot, kWrittenBy, kFrom, kEnd, kRevision, kValues };
  const bool has_history = table_->keep == Keep::kHistory;
  std::vector<std::string> list = {
      dialect_.quote(kRowColumn),
      dialect_.quote(kSnapshotColumn),
      statements_.version_of_row(),
      dialect_.readable(time_column_),
      has_history ? dialect_.readable(added(kValidToColumn))
                  : fmt::format("CASE WHEN {} THEN 1 ELSE NULL END", dialect_.quote(kDeletedMark)),
      has_history ? dialect_.quote(kRevisionColumn) : "0"};
  for (const auto& [column, expression] : selection) {
    std::string& item = list.emplace_back(dialect_.readable(columns_[column]));
    const std::string name = dialect_.quote(columns_[column].name);
    for (std::size_t at = 0; !expression.empty() && (at = item.find(name, at)) != std::string::npos;
         at += expression.size() + 2)
      item.replace(at, name.size(), '(' + expression + ')');
  }
  for (std::string& item : list) item += fmt::format(" AS rowcast_{}", &item - list.data());

  std::vector<RowVersion> versions;
  for (auto& texts : session_.idle().query(fmt::format("SELECT {} FROM {} AND {}", fmt::join(list, ", "),
                                                       latest_versions(dialect_, *table_), condition))) {
    const auto number = [&](std::size_t at) {
      return parse_integer<std::int64_t>(texts[at].value_or("")).value_or(0);
    };
    RowVersion& version = versions.emplace_back(RowVersion{.row = number(kRow),
                                                           .from = parse_time_text(texts[kFrom].value_or("")),
                                                           .revision = number(kRevision),
                                                           .snapshot = number(kSnapshot)});
    version.written_by = number(kWrittenBy);
    if (const auto& end = texts[kEnd]) version.to = has_history ? parse_time_text(*end) : version.from;
    version.values.reserve(selection.size());
    for (const Selected& selected : selection) {
      const std::size_t column = selected.column;
      std::optional<std::string>& text = texts[kValues + version.values.size()];
      OwnedValue& value = version.values.emplace_back().emplace();
      if (text)
        value = {kinds_[column],
                 is_binary_type(columns_[column].type) ? decode_hex(*text) : std::move(*text)};
      bytes_ += sizeof(value) + value.text.size();
    }
  }
  return versions;
}

bool VersionStore::needs_default(std::size_t column) const {
  const Column& target = columns_[column];
  return !target.nullable || target.auto_increment || target.default_kind > DefaultKind::kNull;
}

void VersionStore::put(const RowVersion& version, Place place) {
  std::string has_column(columns_.size(), '0');
  tuple_.reset(kKeptScratchBytes);
  tuple_.append('(');
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<OwnedValue>& known = version.values[i];
    if (columns_[i].generated || (!known && needs_default(i))) continue;
    has_column[i] = '1';
    const Value value = known ? Value{known->kind, known->text} : Value{};
    if (needs_leniency(value, columns_[i]) && !has_column.ends_with(kNeedsLeniency))
      has_column += kNeedsLeniency;
    dialect_.append_in_tuple(value, columns_[i], tuple_);
    tuple_.append(',');
  }
  const auto append_time = [&](std::optional<std::int64_t> time) {
    const std::string text = time ? time_text(*time) : "";
    dialect_.append_in_tuple(time ? Value{Value::Kind::kTemporal, text} : Value{}, time_column_, tuple_);
    tuple_.append(',');
  };
  const RowMark row_mark = table_->keep == Keep::kDeleted && version.to ? RowMark::kDeleted : RowMark::kLive;
  if (table_->keep == Keep::kHistory) {
    append_time(version.from);
    append_time(version.to);
    tuple_.append(fmt::format("{},{},", version.revision, place == Place::kPast ? version.revision : 0));
  } else {
    append_time(version.to.value_or(version.from));
    if (table_->stored_shape.find_column(kDeletedMark)) tuple_.append(mark(row_mark) + ',');
  }
  tuple_.append(fmt::format("{},{}{})", version.row, version.snapshot,
                            statements_.own_values(version.written_by, row_mark)));
  Group& group = groups_[has_column];
  if (!group.text) group.text = bulk_text(has_column);
  group.batch.put(group.text, "", tuple_.text());
  bytes_ += tuple_.size();
}

Batch::Text VersionStore::bulk_text(std::string_view has_column) const {
  const Table& stored = table_->stored_shape;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (has_column[i] == '1') names.push_back(dialect_.quote(columns_[i].name));
  }
  const auto add = [&](std::initializer_list<const char*> added_names) {
    for (const char* const name : added_names) names.push_back(dialect_.quote(name));
  };
  if (table_->keep == Keep::kHistory) {
    add({kValidFromColumn, kValidToColumn, kRevisionColumn, kPastColumn});
  } else {
    add({kChangedAtColumn});
    if (stored.find_column(kDeletedMark)) add({kDeletedMark});
  }
  add({kRowColumn, kSnapshotColumn});
  std::vector<std::string> key;
  for (const std::size_t column : stored.primary_key())
    key.push_back(dialect_.quote(stored.columns[column].name));
  std::vector<std::string> others = names;
  std::erase_if(others, [&](const std::string& name) { return std::ranges::count(key, name) > 0; });
  names.insert(names.end(), dialect_.kind().own_columns.begin(), dialect_.kind().own_columns.end());
  const std::string table = dialect_.qualified(stored.name);
  const std::string list = fmt::format("{}", fmt::join(names, ","));
  return std::make_shared<BulkText>(
      BulkText{.subject = stored.name,
               .table = table,
               .insert = fmt::format("INSERT INTO {} ({}) VALUES ", table, list),
               .upsert_clause = statements_.replacing_clause(key, others),
               .columns = list});
}

void VersionStore::send() {
  const DialectKind& kind = dialect_.kind();
  const auto [lenient, strict] = dialect_.leniency();
  std::vector<TargetStatement> all;
  for (auto& [has_column, group] : groups_) {
    std::vector<TargetStatement> statements =
        group.batch.take(kind.transactions.begin.empty() ? SIZE_MAX : kind.statement_bytes);
    const bool is_lenient = !statements.empty() && !lenient.empty() && has_column.ends_with(kNeedsLeniency);
    if (is_lenient) all.push_back({lenient});
    std::ranges::move(statements, std::back_inserter(all));
    if (is_lenient) all.push_back({strict});
  }
  bytes_ = 0;
  session_.submit(std::move(all));
  failpoint("sql-versions-sent");
}

std::string VersionStore::literal_of(const RowValues& values, std::size_t column) const {
  const std::optional<OwnedValue>& known = values[column];
  return dialect_.literal(known ? Value{known->kind, known->text} : Value{}, columns_[column]);
}

std::string VersionStore::time_expression(std::int64_t microseconds) const {
  return dialect_.literal({Value::Kind::kTemporal, time_text(microseconds)}, time_column_);
}

std::string VersionStore::mark(RowMark mark) const {
  return dialect_.literal({Value::Kind::kNumber, mark == RowMark::kDeleted ? "1" : "0"},
                          {.type = ColumnType::kTinyInt});
}

std::string VersionStore::comparable(const OwnedValue& value, std::size_t column) const {
  return value.kind == Value::Kind::kNull ? "" : '=' + comparable_text(columns_[column], value.text);
}

}  // namespace rowcast::sql
