#include "effect.h"

#include <algorithm>

namespace rowcast::sql {

bool Effect::moves_keys() const {
  return std::ranges::any_of(values, [](const NewValue& value) { return value.cell != nullptr; });
}

std::vector<std::size_t> Effect::columns() const {
  std::vector<std::size_t> changed;
  for (const NewValue& value : values) changed.push_back(value.column);
  return changed;
}

// InnoDB gives a child only the columns that have changed, so the others keep their own spelling.
std::optional<Effect> Effect::through(const CascadeLink& link) const {
  const ReferentialAction action = deletes() ? link.on_delete : link.on_update;
  if (action == ReferentialAction::kRestrict) return std::nullopt;
  Effect next;
  for (std::size_t i = 0; i < link.columns.size(); ++i) {
    const auto value = std::ranges::find(values, link.parent_columns[i], &NewValue::column);
    if (value != values.end()) next.values.push_back({link.columns[i], value->cell});
  }
  if (!deletes() && next.values.empty()) return std::nullopt;
  if (action == ReferentialAction::kCascade) return next;
  next.values.clear();
  for (const std::size_t column : link.columns) next.values.push_back({column, nullptr});
  return next;
}

}  // namespace rowcast::sql
