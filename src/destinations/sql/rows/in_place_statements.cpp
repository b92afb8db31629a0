#include "in_place_statements.h"

#include <fmt/format.h>

namespace rowcast::sql {

std::string InPlaceStatements::delete_where(const Table& table, const std::string& condition,
                                            std::uint64_t /*version*/) const {
  return fmt::format("DELETE FROM {} WHERE {}", dialect_.qualified(table.name), condition);
}

std::vector<std::string> InPlaceStatements::update_where(const Table& table,
                                                         std::span<const Assignment> assignments,
                                                         const std::string& condition,
                                                         std::uint64_t /*version*/) const {
  std::vector<std::string> items;
  for (const Assignment& each : assignments) items.push_back(each.column + " = " + each.expression);
  return {fmt::format("UPDATE {} SET {} WHERE {}", dialect_.qualified(table.name), fmt::join(items, ", "),
                      condition)};
}

std::string InPlaceStatements::copy_where(const Table& table, std::span<const Assignment> assignments,
                                          const std::string& condition, std::uint64_t /*version*/) const {
  return fmt::format("{} {} WHERE {}",
                     insert_of_copies(dialect_, table, {assignments.begin(), assignments.end()}),
                     dialect_.qualified(table.name), condition);
}

}  // namespace rowcast::sql
