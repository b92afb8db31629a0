#include "row_statements.h"

#include <fmt/format.h>

#include <algorithm>

#include "versions.h"

namespace rowcast::sql {

std::string ClickhouseStatements::delete_where(const Table& table, const std::string& condition,
                                               std::uint64_t version) const {
  const std::string deleted = dialect_.quote(kDeletedColumn);
  if (!table.row_key().empty())
    return insert_copies(table, {version_for(table, version), {deleted, "toUInt8(1)"}}, condition);
  return insert_copies(table,
                       {{dialect_.quote(kVersionColumn), fmt::format("{} + {}", kVersionColumn, kMirrorBit)},
                        {deleted, fmt::format("toUInt8(1 - {})", kDeletedColumn)}},
                       fmt::format("{} < {} AND ({})", kVersionColumn, kMirrorBit, condition));
}

std::vector<std::string> ClickhouseStatements::update_where(const Table& table,
                                                            std::span<const Assignment> assignments,
                                                            const std::string& condition,
                                                            std::uint64_t version) const {
  std::vector<Assignment> all(assignments.begin(), assignments.end());
  all.push_back(version_for(table, version));
  std::vector<std::string> statements = {insert_copies(table, std::move(all), condition)};
  std::vector<std::string> moves;
  for (const std::size_t column : table.row_key()) {
    const auto found =
        std::ranges::find(assignments, dialect_.quote(table.columns[column].name), &Assignment::column);
    if (found != assignments.end())
      moves.push_back(fmt::format("{} != ({})", found->column, found->expression));
  }
  if (!moves.empty())
    statements.push_back(
        delete_where(table, fmt::format("({}) AND ({})", condition, fmt::join(moves, " OR ")), version));
  return statements;
}

std::string ClickhouseStatements::is_not_after(std::uint64_t version) const {
  return fmt::format("{} <= {}", kUnmirroredVersion, new_row_version(version));
}

// Of two rows with one version the later one counts. In a log the version is the sorting key, so it stays.
Assignment ClickhouseStatements::version_for(const Table& table, std::uint64_t version) const {
  return {dialect_.quote(kVersionColumn),
          table.row_key().empty()
              ? kVersionColumn
              : fmt::format("greatest({}, toUInt64({}))", kVersionColumn, old_row_version(version))};
}

std::string ClickhouseStatements::insert_copies(const Table& table, std::vector<Assignment> assignments,
                                                const std::string& condition) const {
  const auto carry = [&](std::string_view column) {
    const std::string name = dialect_.quote(column);
    if (std::ranges::count(assignments, name, &Assignment::column) == 0) assignments.push_back({name, name});
  };
  for (const Column& column : table.columns) {
    if (!column.generated) carry(column.name);
  }
  for (const std::string_view own : dialect_.kind().own_columns) carry(own);
  std::vector<std::string_view> names;
  std::vector<std::string> values;
  for (const Assignment& each : assignments) {
    names.emplace_back(each.column);
    values.push_back(fmt::format("{} AS rowcast_{}", each.expression, names.size()));
  }
  return fmt::format("INSERT INTO {} ({}) SELECT {} FROM {} AND ({})", dialect_.qualified(table.name),
                     fmt::join(names, ", "), fmt::join(values, ", "), dialect_.plain_rows(table), condition);
}

}  // namespace rowcast::sql
