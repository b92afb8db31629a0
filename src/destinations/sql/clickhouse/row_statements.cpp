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
  std::vector<std::string> statements = {copy_where(table, assignments, condition, version)};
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

std::string ClickhouseStatements::copy_where(const Table& table, std::span<const Assignment> assignments,
                                             const std::string& condition, std::uint64_t version) const {
  std::vector<Assignment> all(assignments.begin(), assignments.end());
  all.push_back(version_for(table, version));
  return insert_copies(table, std::move(all), condition);
}

std::string ClickhouseStatements::own_values(std::uint64_t version, RowMark mark) const {
  return fmt::format(",{},{:d}", new_row_version(version), mark == RowMark::kDeleted);
}

std::string ClickhouseStatements::version_of_row() const {
  return fmt::format("intDiv({}, 2)", kVersionColumn);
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
  return fmt::format("{} {} AND ({})", insert_of_copies(dialect_, table, std::move(assignments)),
                     dialect_.plain_rows(table), condition);
}

}  // namespace rowcast::sql
