#include "rowcast/input/change_filter.h"

namespace rowcast {

bool ChangeFilter::includes(const ParsedChange& change) {
  constexpr std::size_t kMostPlans = 4096;
  if (change.kind == ParsedChange::Kind::kMarker) return true;
  if (change.table.table.empty()) return filter_.includes(change.table);
  if (!filter_.may_include_rows(change.table)) return false;
  if (change.kind != ParsedChange::Kind::kRow) return true;
  if (row_filters_.size() == kMostPlans) row_filters_.clear();
  const auto [entry, is_new] = row_filters_.try_emplace(change.plan);
  if (is_new) entry->second = filter_.compile(*change.plan);
  return !entry->second || entry->second->includes(change.row);
}

}  // namespace rowcast
