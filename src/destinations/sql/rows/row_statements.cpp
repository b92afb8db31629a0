#include "row_statements.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowcast::sql {

std::string insert_of_copies(const Dialect& dialect, const Table& table,
                             std::vector<Assignment> assignments) {
  const auto carry = [&](std::string_view column) {
    const std::string name = dialect.quote(column);
    if (std::ranges::count(assignments, name, &Assignment::column) == 0) assignments.push_back({name, name});
  };
  for (const Column& column : table.columns) {
    if (!column.generated) carry(column.name);
  }
  for (const std::string_view own : dialect.kind().own_columns) carry(own);
  std::vector<std::string_view> names;
  std::vector<std::string> values;
  for (const Assignment& each : assignments) {
    names.emplace_back(each.column);
    values.push_back(fmt::format("{} AS rowcast_{}", each.expression, names.size()));
  }
  return fmt::format("INSERT INTO {} ({}) SELECT {} FROM", dialect.qualified(table.name),
                     fmt::join(names, ", "), fmt::join(values, ", "));
}

}  // namespace rowcast::sql
