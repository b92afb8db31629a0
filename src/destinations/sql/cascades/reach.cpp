#include "reach.h"

#include "collator.h"

namespace rowcast::sql {
namespace {

bool overlap(const std::vector<std::size_t>& some, const std::vector<std::size_t>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

// Returns the changed columns, and the generated ones that may change with them.
std::vector<std::size_t> with_generated(const Table& table, std::vector<std::size_t> changed) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    const auto is_read = [&](std::size_t other) {
      return std::ranges::count(column.generated_from, fold_case(table.columns[other].name)) > 0;
    };
    if (column.generated && (column.generated_from.empty() || std::ranges::any_of(changed, is_read)))
      changed.push_back(i);
  }
  return changed;
}

}  // namespace

void Reach::add(const CascadeLink& link, const Effect& effect, Start start) {
  const CascadeTable& root = graph_.tables.front();
  Keys keys = Keys::kAll;
  if (start == Start::kCopy) {
    const bool finds_row = CopiedKey::find(copy_, config_, root, root.definition->row_key()).has_value();
    keys = keys_from(root, link, finds_row ? Keys::kAll : Keys::kNone);
  }
  walk({&root, &link, &graph_.tables[link.child], start == Start::kEvent, effect.deletes()}, effect, keys);
}

Reach::Keys Reach::keys_from(const CascadeTable& parent, const CascadeLink& link, Keys into_parent) {
  if (!parent.is_copied || into_parent == Keys::kNone) return Keys::kNone;
  const TableName& name = parent.definition->name;
  const bool is_complete = damaged_.is_complete(name) && !held_.is_for(name);
  if (copy_.find(name)) {
    const auto from = CopiedKey::find(copy_, config_, parent, link.parent_columns);
    const auto to = CopiedKey::find(copy_, config_, graph_.tables[link.child], link.columns);
    if (!from || (to && !to->follows_from(*from))) return Keys::kNone;
  }
  if (parent.is_partial) return Keys::kSome;
  // Once it is filled, later cascades find their way through it.
  if (!is_complete && !damaged_.is_being_read(name)) damaged_.add(name, Damage::kExtraRows);
  return is_complete ? into_parent : Keys::kSome;
}

void Reach::walk(const Hop& hop, const Effect& effect, Keys keys) {
  if (!seen_.emplace(hop.link, effect.columns(), effect.moves_keys(), keys, hop.is_first).second) return;
  const CascadeTable& child = *hop.child;
  const TableName& name = child.definition->name;
  const auto key = CopiedKey::find(copy_, config_, child, hop.link->columns);
  const bool is_there = child.is_copied && copy_.find(name) != nullptr;
  if (!child.is_copied || (is_there && !key)) keys = Keys::kNone;
  // The hash of another spelling is another hash.
  if (key && std::ranges::any_of(key->columns(), [](const KeyColumn& column) {
        return column.is_hashed && has_loose_collation(*column.source);
      }))
    keys = std::max(keys, Keys::kSome);
  if (keys != Keys::kNone) hops_.push_back(hop);
  is_entangled_ = is_entangled_ || shares_columns(hop, effect);

  const bool is_visible = effect.deletes() || std::ranges::any_of(effect.columns(), [&](std::size_t each) {
                            return shows(child, each);
                          });
  const bool is_missed = keys != Keys::kAll || spoils_snapshot(child, effect);
  if (child.is_copied && ((is_there && is_visible && is_missed) || has_side_effects(hop, effect)))
    damaged_.add(name, effect.deletes() ? Damage::kExtraRows : Damage::kWrongValues);

  for (const CascadeLink& link : child.links) {
    if (const auto next = effect.through(link))
      walk({&child, &link, &graph_.tables[link.child], false, next->deletes()}, *next,
           keys_from(child, link, keys));
  }
}

bool Reach::shows(const CascadeTable& table, std::size_t column) const {
  const Table& source = *table.definition;
  return config_.transforms.action_of(source.name, source.columns[column].name).in_row ==
             ColumnAction::InRow::kReplace ||
         CopiedKey::find(copy_, config_, table, {&column, 1}).has_value();
}

// Only the source can tell which rows now pass a column rule, and what a generated column now holds.
bool Reach::has_side_effects(const Hop& hop, const Effect& effect) const {
  const Table& child = *hop.child->definition;
  // Without a key, a row's own event must find it as the cascades of the rows before it have left it.
  if (hop.child == graph_.tables.data() && child.row_key().empty()) return true;
  if (effect.deletes()) return false;
  const std::vector<std::size_t> changed = with_generated(child, effect.columns());
  const std::span<const std::size_t> generated = std::span(changed).subspan(effect.values.size());
  return hop.link->is_tested || std::ranges::any_of(generated, [&](std::size_t column) {
           return hop.child->is_partial || shows(*hop.child, column);
         });
}

// A snapshot goes by keys, and would miss a row that moves into the part that it has read.
bool Reach::spoils_snapshot(const CascadeTable& table, const Effect& effect) const {
  if (!damaged_.is_being_read(table.definition->name) || held_.takes(table)) return false;
  const std::vector<std::size_t> key = table.definition->row_key();
  const auto target = copy_.find(table.definition->name);
  return key.empty() || (target && target->shape.row_key().empty()) || overlap(key, effect.columns());
}

bool Reach::shares_columns(const Hop& hop, const Effect& effect) const {
  const std::vector<std::size_t> changed = effect.columns();
  const Table& child = *hop.child->definition;
  const auto readers = std::ranges::count_if(child.foreign_keys, [&](const ForeignKey& key) {
    return key.cascades() && std::ranges::any_of(key.columns, [&](const std::string& column) {
             return std::ranges::count(changed, child.find_column_in_any_case(column)) > 0;
           });
  });
  return readers > 1 || std::ranges::any_of(hop.child->links, [&](const CascadeLink& link) {
           return overlap(link.parent_columns, changed);
         });
}

}  // namespace rowcast::sql
