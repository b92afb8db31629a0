#include "parent_rows.h"

namespace rowcast::sql {

ParentRows::ParentRows(Copy& copy, const CopyConfig& config, const CascadeGraph& graph,
                       std::shared_ptr<const Plan> plan)
    : plan_(std::move(plan)) {
  const CascadeTable& root = graph.tables.front();
  for (const CascadeLink& link : root.links) {
    BoundLink& bound = links_.emplace_back(
        BoundLink{&link, CopiedKey::find(copy, config, graph.tables[link.child], link.columns)});
    for (const std::size_t column : link.parent_columns) {
      if (const auto place = plan_->table->find_column_in_any_case(root.definition->columns[column].name))
        bound.places.push_back(places_[column] = *place);
    }
  }
}

std::optional<Effect> ParentRows::effect_of(const RowMap& row) const {
  Effect effect;
  if (row.kind == RowKind::kDelete) return effect;
  for (const auto& [column, place] : places_) {
    if (row.kind != RowKind::kUpdate || !may_have_changed(row, place)) continue;
    const Cell& cell = row.after[place];
    effect.values.push_back({column, cell.state == Cell::State::kNull
                                         ? nullptr
                                         : std::make_shared<const HeldCell>(plan_, place, cell)});
  }
  return effect.values.empty() ? std::nullopt : std::optional(std::move(effect));
}

std::vector<CascadeStart> ParentRows::starts_of(const RowMap& row) const {
  std::vector<CascadeStart> starts;
  const std::optional<Effect> effect = effect_of(row);
  if (!effect) return starts;
  for (const BoundLink& bound : links_) {
    const auto has_old = [&](Cell::State state) {
      return std::ranges::any_of(bound.places,
                                 [&](std::size_t place) { return row.before[place].state == state; });
    };
    std::optional<Effect> below = effect->through(*bound.link);
    if (!below || has_old(Cell::State::kNull)) continue;
    CascadeStart& start = starts.emplace_back(CascadeStart{bound.link, std::move(*below)});
    start.needs_lookup = bound.places.size() < bound.link->columns.size() || has_old(Cell::State::kAbsent);
    if (start.needs_lookup || !bound.key) continue;
    start.key = &*bound.key;
    start.old_key = start.key->in_image(*plan_, bound.places, row.before);
    if (row.kind == RowKind::kUpdate)
      start.new_key = start.key->in_image(*plan_, bound.places, row.after, row.before);
  }
  return starts;
}

}  // namespace rowcast::sql
