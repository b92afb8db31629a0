#include "descent.h"

#include <fmt/format.h>

#include "held_cascades.h"
#include "rowcast/destinations/sql/canonical_text.h"
#include "rowcast/io/failpoint.h"

namespace rowcast::sql {
namespace {

std::size_t index_among(const std::vector<std::size_t>& columns, std::size_t column) {
  return std::ranges::find(columns, column) - columns.begin();
}

std::optional<std::string> new_text(const CopiedKey& key, std::size_t index, const NewValue& value) {
  auto text = value.cell ? key.text_of(index, value.cell->plan(), value.cell->cell()) : std::nullopt;
  // A CHAR may refer to a VARCHAR.
  if (text && key.columns()[index].source->type == ColumnType::kChar)
    text->resize(text->find_last_not_of(' ') + 1);
  return text;
}

// Returns what an effect does to the children of a row that has this key. A value that stays does nothing.
std::optional<Effect> effect_below(Effect effect, const CopiedKey& key, const KeyTexts& old,
                                   const CascadeLink& link) {
  if (effect.deletes()) return effect.through(link);
  std::erase_if(effect.values, [&](const NewValue& value) {
    const std::size_t i = index_among(link.parent_columns, value.column);
    if (i == old.size()) return true;
    const std::optional<std::string> text = new_text(key, i, value);
    const Value::Kind kind = key.columns()[i].kind;
    return text && canonical_text(kind, *text) == canonical_text(kind, old[i]);
  });
  return effect.values.empty() ? std::nullopt : effect.through(link);
}

}  // namespace

std::optional<KeyTexts> key_after(const Effect& effect, const CopiedKey& key, KeyTexts values) {
  for (const NewValue& value : effect.values) {
    const std::size_t i =
        std::ranges::find(key.columns(), &key.source().columns[value.column], &KeyColumn::source) -
        key.columns().begin();
    std::optional<std::string> text = new_text(key, i, value);
    if (!text) return std::nullopt;
    values[i] = std::move(*text);
  }
  return values;
}

void Descent::change(const CascadeLink& link, KeyEffects changes) {
  // The servers refuse a cascade of more than 15 levels, so only a copy that differs from them has one.
  constexpr std::size_t kDeepest = 64;
  const CascadeTable& child = graph_.tables[link.child];
  const auto key = CopiedKey::find(setup_.copy, setup_.config, child, link.columns);
  if (!key || changes.keys.empty()) return;
  if (setup_.held != nullptr && setup_.held->takes(child))
    return setup_.held->add(child, link, *key, std::move(changes), moment_.microseconds);
  std::set<KeyTexts>& open = open_keys_[&link];
  KeyEffects fresh;
  for (std::size_t i = 0; i < changes.keys.size(); ++i) {
    if (open.insert(changes.keys[i]).second)
      fresh.add(std::move(changes.keys[i]), std::move(changes.effects[i]));
  }
  changes = {};
  if (fresh.keys.empty()) return;
  setup_.on_change(*key, fresh);
  const bool needs_way = may_collide(*key, fresh);
  ++depth_;
  for (const Part& part : parts_of(*key, link, fresh)) {
    for (const CascadeLink& next : child.links) {
      depth_ < kDeepest
          ? descend(child, part, next)
          : setup_.damaged.add(graph_.tables[next.child].definition->name, Damage::kWrongValues);
    }
    if (needs_way) clear_way(*key, part);
    SetChanges& rows = setup_.copy.set_changes();
    part.assignments.empty() ? rows.delete_rows(key->target(), part.condition, moment_)
                             : rows.update_rows(key->target(), part.assignments, part.condition, moment_);
    setup_.copy.send();
    failpoint("cascade-step");
  }
  --depth_;
  for (const KeyTexts& each : fresh.keys) open.erase(each);
}

// A copy can have rows that its source has lost, and a target that updates in place would refuse to move
// another row to the key of one.
bool Descent::may_collide(const CopiedKey& key, const KeyEffects& changes) {
  const Table& shape = key.target().shape;
  const auto is_in_row_key = [&](const KeyColumn& column) {
    return std::ranges::count(shape.row_key(), shape.find_column(column.target->name)) > 0;
  };
  if (key.target().keep != Keep::kCurrent || key.dialect().kind().needs_row_versions ||
      std::ranges::none_of(key.columns(), is_in_row_key))
    return false;
  std::vector<KeyTexts> new_keys;
  for (std::size_t i = 0; i < changes.keys.size(); ++i) {
    if (!changes.effects[i].moves_keys()) continue;
    if (auto moved = key_after(changes.effects[i], key, changes.keys[i]))
      new_keys.push_back(std::move(*moved));
  }
  if (new_keys.empty()) return false;
  bool is_taken = false;
  for (const std::string& condition : conditions_for(key, matches_of(key, new_keys, setup_.spellings)))
    key.read(condition, "0", [&](std::vector<CopiedKey::Found>& page) { is_taken |= !page.empty(); });
  return is_taken;
}

// The CASE gives a literal its column's type, and DISTINCT lets MySQL read the table from which it deletes.
void Descent::clear_way(const CopiedKey& key, const Part& part) {
  const Dialect& dialect = key.dialect();
  const TargetTable& target = key.target();
  std::vector<std::string> names;
  std::vector<std::string> moved;
  for (const std::size_t index : target.shape.row_key()) {
    const std::string name = dialect.quote(target.shape.columns[index].name);
    const auto assigned = std::ranges::find(part.assignments, name, &Assignment::column);
    names.push_back(dialect.exact(target.shape.columns[index]));
    moved.push_back(
        assigned == part.assignments.end()
            ? name
            : fmt::format("CASE WHEN 1 = 1 THEN {0} ELSE {1} END AS {1}", assigned->expression, name));
  }
  setup_.copy.set_changes().delete_rows(
      target,
      fmt::format(
          "({0}) IN (SELECT {0} FROM (SELECT DISTINCT {1} FROM {2} AND ({3})) moved) AND ({3}) IS NOT TRUE",
          fmt::join(names, ", "), fmt::join(moved, ", "), dialect.current_rows(target), part.condition),
      moment_);
}

void Descent::look_up(const CopiedKey& row_key, const KeyEffects& rows, const CascadeLink& link) {
  std::vector<KeyMatch> matches;
  for (const KeyTexts& key : rows.keys) {
    KeyMatch& match = matches.emplace_back();
    for (const std::string& text : key) match.push_back({row_key.literal(match.size(), text)});
  }
  for (std::string& condition : conditions_for(row_key, matches))
    descend(graph_.tables.front(), {.condition = std::move(condition), .effects = {&rows.effects.front()}},
            link);
}

void Descent::descend(const CascadeTable& table, const Part& part, const CascadeLink& link) {
  if (std::ranges::none_of(part.effects,
                           [&](const Effect* effect) { return effect->through(link).has_value(); }))
    return;
  const auto from = CopiedKey::find(setup_.copy, setup_.config, table, link.parent_columns);
  const auto to = CopiedKey::find(setup_.copy, setup_.config, graph_.tables[link.child], link.columns);
  if (!from || !to || !to->follows_from(*from)) return;
  from->read(part.condition, part.effect_index, [&](std::vector<CopiedKey::Found>& page) {
    KeyEffects changes;
    for (CopiedKey::Found& row : page) {
      if (auto effect = effect_below(*part.effects.at(row.tag), *from, row.key, link))
        changes.add(to->translate(*from, std::move(row.key)), std::move(*effect));
    }
    page = {};
    change(link, std::move(changes));
  });
}

std::vector<Assignment> Descent::assignments_of(const CopiedKey& key, const CascadeLink& link,
                                                const Effect& effect) {
  std::vector<Assignment> assignments;
  for (const NewValue& value : effect.values) {
    const std::size_t i = index_among(link.columns, value.column);
    std::optional<std::string> text = new_text(key, i, value);
    assignments.push_back(
        {key.dialect().quote(key.columns()[i].target->name), text ? key.literal(i, *text) : "NULL"});
    if (text) setup_.spellings.note(key.source().name, *key.columns()[i].source, std::move(*text));
  }
  return assignments;
}

// Keys with the same effect share a statement, and so do those that each give one column its own value.
// Several columns cannot be chosen in that way, since MySQL lets an assignment see those before it.
std::vector<Descent::Part> Descent::parts_of(const CopiedKey& key, const CascadeLink& link,
                                             const KeyEffects& changes) {
  struct Alike {
    std::vector<Assignment> assignments;
    const Effect* effect = nullptr;
    std::vector<KeyMatch> matches;
  };
  std::vector<KeyMatch> matches = matches_of(key, changes.keys, setup_.spellings);
  std::map<std::string, Alike> by_effect;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    std::vector<Assignment> assignments = assignments_of(key, link, changes.effects[i]);
    std::string text;
    for (const Assignment& each : assignments) text += each.column + '=' + each.expression + ',';
    Alike& alike = by_effect[text];
    if (alike.effect == nullptr) alike = {std::move(assignments), &changes.effects[i]};
    alike.matches.push_back(std::move(matches[i]));
  }
  std::vector<Part> parts;
  std::map<std::size_t, std::vector<Choice>> choices;
  for (const auto& [text, alike] : by_effect) {
    if (by_effect.size() > 1 && alike.matches.size() == 1 && alike.assignments.size() == 1 &&
        alike.assignments.front().expression != "NULL") {
      choices[index_among(link.columns, alike.effect->values.front().column)].push_back(
          {alike.matches.data(), alike.assignments.front().expression, alike.effect});
      continue;
    }
    for (std::string& condition : conditions_for(key, alike.matches))
      parts.push_back({std::move(condition), alike.assignments, {alike.effect}});
  }
  for (const auto& [index, each] : choices) add_choices(key, *key.columns()[index].target, each, parts);
  return parts;
}

void Descent::add_choices(const CopiedKey& key, const Column& column, std::span<const Choice> choices,
                          std::vector<Part>& parts) {
  const std::string name = key.dialect().quote(column.name);
  for (auto choice = choices.begin(); choice != choices.end();) {
    Part& part = parts.emplace_back(Part{.effect_index = "CASE"});
    std::string value = "CASE";
    std::vector<KeyMatch> matches;
    for (; choice != choices.end() && matches.size() < kMostAlternatives && value.size() < kConditionBytes;
         ++choice) {
      const std::string condition = condition_for(key, *choice->match);
      value += fmt::format(" WHEN {} THEN {}", condition, key.dialect().typed(choice->literal, column));
      part.effect_index += fmt::format(" WHEN {} THEN {}", condition, matches.size());
      part.effects.push_back(choice->effect);
      matches.push_back(*choice->match);
    }
    part.condition = fmt::format("{}", fmt::join(conditions_for(key, matches), " OR "));
    part.assignments = {{name, fmt::format("{} ELSE {} END", value, name)}};
    part.effect_index += " ELSE 0 END";
  }
}

}  // namespace rowcast::sql
