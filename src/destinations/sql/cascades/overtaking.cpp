#include "overtaking.h"

#include <fmt/format.h>

#include "rowcast/base/text.h"

namespace rowcast::sql {
namespace {

bool is_unique_in(const Table& table, const std::vector<std::size_t>& columns) {
  return std::ranges::any_of(table.keys, [&](const Key& key) {
    return key.kind != KeyKind::kIndex && key.expressions == 0 &&
           std::ranges::all_of(table.columns_of(key),
                               [&](std::size_t column) { return std::ranges::count(columns, column) > 0; });
  });
}

}  // namespace

void Overtaking::add(const Hop& hop, const Keys& keys) {
  ReachedTable& child = tables_[hop.child->definition->name];
  child.table = hop.child;
  child.hops.emplace_back(hop, &keys);
  if (hop.is_first) return;
  ReachedTable& parent = tables_[hop.parent->definition->name];
  parent.table = hop.parent;
  parent.referenced.push_back(&hop.link->parent_columns);
}

bool Overtaking::allows(const Plan& plan, std::span<const RowMap> rows) {
  ReachedTable& reached = tables_.at(plan.table->name);
  const Table& table = *reached.table->definition;
  const auto target = copy_.find(table.name);
  if (!target || target->has_constraints || target->shape.row_key().empty() || table.row_key().empty())
    return false;
  std::vector<std::size_t> watched = table.row_key();
  for (const auto* columns : reached.referenced)
    watched.insert(watched.end(), columns->begin(), columns->end());
  for (std::size_t& column : watched) {
    const auto place = plan.table->find_column_in_any_case(table.columns[column].name);
    if (!place) return false;
    column = *place;
  }
  for (const RowMap& row : rows) {
    if (row.kind == RowKind::kUpdate &&
        std::ranges::any_of(watched, [&](std::size_t column) { return may_have_changed(row, column); }))
      return false;
    if (row.kind == RowKind::kInsert && !reached.referenced.empty() && !has_new_key(reached, plan, row))
      return false;
  }
  return std::ranges::all_of(
      reached.hops, [&](const auto& entry) { return escapes(entry.first, *entry.second, plan, rows); });
}

// Further down, a row refers to a parent that lives, and no living parent has the key of a deleted one.
bool Overtaking::escapes(const Hop& hop, const Keys& keys, const Plan& plan, std::span<const RowMap> rows) {
  if (std::ranges::all_of(rows, [](const RowMap& row) { return row.kind == RowKind::kDelete; })) return true;
  if (!hop.is_first) return is_unique_in(*hop.parent->definition, hop.link->parent_columns);
  const auto key = CopiedKey::find(copy_, config_, *hop.child, hop.link->columns);
  const auto places = key ? key->places_in(plan) : std::nullopt;
  if (!places) return false;
  std::vector<KeyTexts> values;
  for (const RowMap& row : rows) {
    if (row.kind == RowKind::kDelete) continue;
    const auto absent = std::ranges::count_if(
        *places, [&](std::size_t place) { return row.after[place].state == Cell::State::kAbsent; });
    if (absent > 0 && (row.kind == RowKind::kInsert || absent < std::ssize(*places))) return false;
    if (auto value = key->in_image(plan, *places, row.after)) values.push_back(std::move(*value));
  }
  collator_.prepare(*key, values);
  return std::ranges::none_of(
      values, [&](const KeyTexts& value) { return keys.contains(collator_.weight(*key, value)); });
}

// A number above all in the copy is not that of a row which still awaits its cascade.
bool Overtaking::has_new_key(ReachedTable& reached, const Plan& plan, const RowMap& row) {
  const Table& table = *reached.table->definition;
  const std::vector<std::size_t> columns = table.row_key();
  if (columns.size() != 1 || !is_integer(table.columns[columns[0]].type) ||
      std::ranges::any_of(reached.referenced, [&](const auto* each) { return *each != columns; }))
    return false;
  const auto key = CopiedKey::find(copy_, config_, *reached.table, columns);
  if (!key || key->columns()[0].is_hashed || !is_exact_number(key->columns()[0].target->type)) return false;
  if (!reached.highest_key) {
    copy_.send();
    const Rows highest = copy_.session().idle().query(fmt::format(
        "SELECT max({}) FROM {}", key->compared_name(0), key->dialect().current_rows(key->target())));
    reached.highest_key = highest.empty() || !highest[0][0]
                              ? INT64_MIN
                              : parse_integer<std::int64_t>(*highest[0][0]).value_or(INT64_MAX);
  }
  const auto value = key->in_image(plan, key->places_in(plan).value(), row.after);
  const auto number = value ? parse_integer<std::int64_t>(value->front()) : std::nullopt;
  if (number <= reached.highest_key) return false;
  reached.highest_key = number;
  return true;
}

}  // namespace rowcast::sql
