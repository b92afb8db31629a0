#include "kept_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

std::vector<Column> added_columns(Keep keep, const DialectKind& kind) {
  const auto number = [](const char* name) { return Column{.name = name, .type = ColumnType::kBigInt}; };
  const auto time = [&](const char* name) {
    return Column{.name = name, .type = kind.time_type, .scale = 6};
  };
  if (keep == Keep::kHistory) {
    return {time(kValidFromColumn), time(kValidToColumn), number(kRevisionColumn),
            number(kRowColumn),     number(kPastColumn),  number(kSnapshotColumn)};
  }
  return {{.name = kDeletedMark,
           .type = ColumnType::kTinyInt,
           .length = 1,
           .target_type = std::string(kind.mark_type)},
          time(kChangedAtColumn),
          number(kRowColumn),
          number(kSnapshotColumn)};
}

bool is_added(std::string_view name, Keep keep) {
  // No source column has this name in any copy, so it shows what kind of table has it.
  if (keep == Keep::kCurrent) return name == kSnapshotColumn;
  return std::ranges::count(added_columns(keep, {}), name, &Column::name) > 0;
}

}  // namespace

bool is_name_of_added_column(std::string_view name, Keep keep) {
  if (!name.starts_with('_')) return false;
  const std::string lower = to_ascii_lower(name);
  return is_added(lower, keep) || (keep != Keep::kCurrent && lower == kPastColumn);
}

Table with_added_columns(Table shape, Keep keep, const DialectKind& kind) {
  if (keep == Keep::kCurrent) return shape;
  for (Column& column : added_columns(keep, kind)) {
    if (std::ranges::count(kind.own_columns, column.name) == 0) shape.columns.push_back(std::move(column));
  }
  if (shape.keys.empty()) shape.keys.push_back({.kind = KeyKind::kPrimary});
  Key& key = shape.keys.front();
  if (keep == Keep::kHistory)
    key.columns.emplace(kind.has_sparse_index ? key.columns.begin() : key.columns.end(), kPastColumn);
  key.columns.emplace_back(kRowColumn);
  if (!key.prefixes.empty()) key.prefixes.resize(key.columns.size());
  return shape;
}

TargetTable without_added_columns(TargetTable described) {
  if (!described.shape.find_column(kSnapshotColumn)) return described;
  TargetTable table = described;
  table.keep = table.shape.find_column(kPastColumn) ? Keep::kHistory : Keep::kDeleted;
  table.stored_shape = std::move(described.shape);
  std::erase_if(table.shape.columns, [&](const Column& column) { return is_added(column.name, table.keep); });
  std::erase_if(table.shape.keys, [](const Key& key) { return key.kind == KeyKind::kUnique; });
  for (Key& key : table.shape.keys) {
    std::erase_if(key.columns, [&](const std::string& name) { return is_added(name, table.keep); });
    if (!key.prefixes.empty()) key.prefixes.resize(key.columns.size());
  }
  std::erase_if(table.shape.keys, [](const Key& key) { return key.columns.empty(); });
  return table;
}

std::string latest_versions(const Dialect& dialect, const TargetTable& table) {
  return fmt::format(
      "{}{} WHERE {}", dialect.qualified(table.shape.name), dialect.kind().merging_clause,
      table.within((table.keep == Keep::kHistory ? dialect.quote(kPastColumn) : "0") + " = 0"));
}

std::string is_not_deleted(const Dialect& dialect, Keep keep) {
  return keep == Keep::kHistory ? dialect.quote(kValidToColumn) + " IS NULL"
                                : "NOT " + dialect.quote(kDeletedMark);
}

std::string is_current(const Dialect& dialect, Keep keep) {
  return (keep == Keep::kHistory ? dialect.quote(kPastColumn) + " = 0 AND " : "") +
         is_not_deleted(dialect, keep);
}

std::string time_text(std::int64_t microseconds) {
  using namespace std::chrono;
  const sys_time<std::chrono::microseconds> time{std::chrono::microseconds(microseconds)};
  const sys_days day = floor<days>(time);
  const year_month_day date(day);
  const hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::int64_t parse_time_text(std::string_view text) {
  using namespace std::chrono;
  std::string padded(text.substr(0, text.find('+')));
  padded.resize(std::string_view("YYYY-MM-DD hh:mm:ss.ffffff").size(), '0');
  const auto part = [&](std::size_t at, std::size_t size) {
    return parse_integer<int>(std::string_view(padded).substr(at, size)).value_or(0);
  };
  const auto time = sys_days(year(part(0, 4)) / part(5, 2) / part(8, 2)) + hours(part(11, 2)) +
                    minutes(part(14, 2)) + seconds(part(17, 2)) + microseconds(part(20, 6));
  return time.time_since_epoch().count();
}

}  // namespace rowcast::sql
