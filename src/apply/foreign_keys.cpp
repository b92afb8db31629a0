#include "foreign_keys.h"

#include <nlohmann/json.hpp>

namespace rowcast {
namespace {

// It does not if children refer only to the key and forbid its update, since a changed key then had none.
bool needs_kind_of_change(const CascadeGraph& graph) {
  const CascadeTable& root = graph.tables.front();
  return std::ranges::any_of(root.links, [&](const CascadeLink& link) {
    return link.on_update != ReferentialAction::kRestrict ||
           link.parent_columns != root.definition->row_key();
  });
}

}  // namespace

ForeignKeys::ForeignKeys(sql::Copy& copy, const sql::CopyConfig& config, const Filter& filter, Schema& schema)
    : copy_(copy),
      filter_(filter),
      schema_(schema),
      entry_("keys:" + config.client_id),
      cascades_(copy, config) {
  const std::string stored = copy.metadata().read(entry_);
  if (stored.empty()) return;
  for (const nlohmann::json& definition : nlohmann::json::parse(stored))
    schema.put(deserialize_table(definition.get<std::string>()));
  for (const SchemaEdit& edit : schema.commit()) kept_[edit.key] = edit.table;
}

const std::shared_ptr<const CascadeGraph>& ForeignKeys::graph_of(const ParsedChange& change) {
  constexpr std::size_t kMostPlans = 4096;
  if (const auto known = graphs_.find(change.plan); known != graphs_.end()) return known->second;
  if (graphs_.size() == kMostPlans) graphs_.clear();
  auto declared = schema_.find(change.table);
  return graphs_[change.plan] = cascade_graph(declared ? declared : change.plan->table, schema_, filter_);
}

void ForeignKeys::observe(const ParsedChange& change, const std::function<sql::Moment()>& next_moment) {
  using enum ParsedChange::Kind;
  if (change.kind == kTombstone || change.kind == kMarker) return;
  if (held_ && change.kind == kRow && change.row.kind == RowKind::kInsert &&
      change.place_in_source == held_->place_in_source && change.plan == held_->plan) {
    held_->row.kind = RowKind::kUpdate;
    held_->row.after = change.row.after;
  }
  release_delete();
  if (change.kind != kRow) return cascades_.flush();
  if (change.row.kind == RowKind::kInsert) return;
  const std::shared_ptr<const CascadeGraph>& graph = graph_of(change);
  if (!graph) return;
  if (change.row.kind == RowKind::kUpdate || !change.place_in_source || !needs_kind_of_change(*graph))
    return cascades_.observe_parent(graph, change.plan, change.row, next_moment());
  held_values_.reset(1);
  held_ = {graph, change.plan, *change.place_in_source, next_moment(),
           held_values_.add_row_and_values(change.row)};
}

// A child's delete gives the same result before and after a cascade.
std::vector<TableName> ForeignKeys::find_disorder(const ParsedChange& change, CascadeOrder::Arrival arrival) {
  std::vector<TableName> found;
  if (change.kind != ParsedChange::Kind::kRow || !involves(change.table)) return found;
  if (change.row.kind != RowKind::kDelete && filter_.may_copy(change.table) &&
      !order_.note_write(change.table, arrival))
    found.push_back(change.table);
  const std::shared_ptr<const CascadeGraph>& graph = graph_of(change);
  if (graph && starts_cascade(*graph, change.row)) {
    for (const CascadeTable& parent : graph->tables) {
      for (const CascadeLink& link : parent.links) {
        const CascadeTable& child = graph->tables[link.child];
        if (child.is_copied && !order_.note_cascade(child.definition->name, arrival))
          found.push_back(child.definition->name);
      }
    }
  }
  std::erase_if(found, [&](const TableName& name) { return !disordered_.insert(name).second; });
  return found;
}

void ForeignKeys::release_delete() {
  if (const auto held = std::exchange(held_, std::nullopt))
    cascades_.observe_parent(held->graph, held->plan, held->row, held->moment);
}

void ForeignKeys::keep(std::shared_ptr<const Table> table) {
  if (!table) return;
  std::shared_ptr<const Table>& kept = kept_[table->name];
  has_changed_ |= kept != table;
  kept = std::move(table);
}

void ForeignKeys::follow(const std::vector<SchemaEdit>& edits) {
  graphs_.clear();
  for (const SchemaEdit& edit : edits) has_changed_ |= kept_.erase(edit.key) > 0;
  for (const SchemaEdit& edit : edits) {
    if (!edit.table) continue;
    if (std::ranges::any_of(schema_.children_of(edit.key),
                            [&](const auto& child) { return kept_.contains(child->name); }))
      keep(edit.table);
    for (const ForeignKey& key : edit.table->foreign_keys) {
      if (!key.cascades()) continue;
      keep(edit.table);
      keep(schema_.find(key.parent));
    }
  }
}

void ForeignKeys::discard() {
  held_.reset();
  cascades_.discard();
}

void ForeignKeys::save(std::vector<sql::TargetStatement>& metadata_writes) {
  release_delete();
  std::ranges::move(cascades_.settle(), std::back_inserter(metadata_writes));
  if (!std::exchange(has_changed_, false)) return;
  nlohmann::json definitions = nlohmann::json::array();
  for (const auto& entry : kept_) definitions.push_back(serialize(*entry.second));
  metadata_writes.push_back(copy_.metadata().upsert(entry_, definitions.dump()));
}

}  // namespace rowcast
