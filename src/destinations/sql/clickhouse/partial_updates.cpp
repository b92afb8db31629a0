#include "partial_updates.h"

#include <fmt/format.h>

#include "../rows/row_statements.h"

namespace rowcast::sql {

void PartialUpdates::add(std::string key, Values values) {
  Values& kept = updates_[std::move(key)];
  values.merge(kept);
  kept = std::move(values);
}

void PartialUpdates::cancel(std::string_view key) {
  if (const auto found = updates_.find(key); found != updates_.end()) updates_.erase(found);
}

std::vector<std::string> PartialUpdates::statements() const {
  // The server limits the size of a query, and the number of its parts.
  constexpr std::size_t kMostBytes = std::size_t{48} << 10;
  constexpr std::size_t kMostRows = 200;
  struct Group {
    std::vector<const Updates::value_type*> updates;
    std::size_t bytes = 0;
  };
  std::map<std::string, Group> by_columns;
  std::vector<std::string> made;
  for (const auto& update : updates_) {
    std::string columns;
    std::size_t bytes = 2 * update.first.size();
    for (const auto& [column, value] : update.second) {
      columns += column;
      bytes += value.size();
    }
    Group& group = by_columns[columns];
    if (group.updates.size() == kMostRows || (group.bytes > 0 && group.bytes + bytes > kMostBytes))
      made.push_back(statement(std::exchange(group, {}).updates));
    group.updates.push_back(&update);
    group.bytes += bytes;
  }
  for (const auto& entry : by_columns) made.push_back(statement(entry.second.updates));
  return made;
}

// Each row finds its place in the list, and takes its values from that place in arrays.
std::string PartialUpdates::statement(std::span<const Updates::value_type* const> updates) const {
  std::vector<std::string_view> keys;
  std::string place = "(multiIf(";
  for (const auto* update : updates) {
    keys.emplace_back(update->first);
    place += fmt::format("{},{},", update->first, keys.size());
  }
  place += "1) AS rowcast_place)";
  std::vector<Assignment> assignments;
  for (const auto& [column, first] : updates[0]->second) {
    std::vector<std::string_view> values;
    for (const auto* update : updates) values.emplace_back(update->second.at(column));
    const bool are_equal = std::cmp_equal(std::ranges::count(values, first), values.size());
    assignments.push_back({column, are_equal ? first
                                             : fmt::format("[{}][{}]", fmt::join(values, ","),
                                                           std::exchange(place, "rowcast_place"))});
  }
  return fmt::format("{} {} AND ({})", insert_of_copies(dialect_, target_->shape, std::move(assignments)),
                     dialect_.plain_rows(target_->shape), fmt::join(keys, " OR "));
}

}  // namespace rowcast::sql
