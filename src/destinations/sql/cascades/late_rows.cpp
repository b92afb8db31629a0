#include "late_rows.h"

namespace rowcast::sql {

LateRows::ForeignKeyLog& LateRows::log_of(const CopiedKey& key) {
  const auto name = [](const KeyColumn& column) { return column.source->name; };
  const auto found = std::ranges::find_if(logs_, [&](const ForeignKeyLog& log) {
    return std::ranges::equal(log.key.columns(), key.columns(), {}, name, name);
  });
  return found != logs_.end() ? *found : logs_.emplace_back(ForeignKeyLog{key});
}

void LateRows::note(const CopiedKey& key, const KeyEffects& changes, std::uint64_t version) {
  constexpr std::size_t kMostKeys = 100'000;
  if (!damaged_.is_being_read(key.source().name)) return;
  ForeignKeyLog& log = log_of(key);
  if (log.by_weight.size() + changes.keys.size() > kMostKeys) {
    log.by_weight.clear();
    return damaged_.add(key.source().name, Damage::kWrongValues);
  }
  collator_.prepare(key, changes.keys);
  for (std::size_t i = 0; i < changes.keys.size(); ++i) {
    const Effect& effect = changes.effects[i];
    const bool nulls_all = effect.values.size() == key.columns().size() && !effect.moves_keys();
    const Outcome outcome = effect.deletes() ? Outcome::kDeleted
                            : nulls_all      ? Outcome::kNulled
                                             : Outcome::kUnknown;
    if (outcome == Outcome::kUnknown) note_new_key(log, key, changes.keys[i], effect, version);
    Cascade& cascade =
        log.by_weight.try_emplace(collator_.weight(key, changes.keys[i]), Cascade{outcome}).first->second;
    cascade = {cascade.outcome == outcome ? outcome : Outcome::kUnknown, version};
  }
}

// A row with the key of a deleted parent may have been read after another parent took that key.
void LateRows::note_new_key(ForeignKeyLog& log, const CopiedKey& key, const KeyTexts& old,
                            const Effect& effect, std::uint64_t version) {
  const std::optional<KeyTexts> moved = key_after(effect, key, old);
  if (!moved) return;
  const auto earlier = log.by_weight.find(collator_.weight(key, *moved));
  if (earlier != log.by_weight.end()) earlier->second = {Outcome::kUnknown, version};
}

std::span<const RowMap> LateRows::correct(const Plan& plan, std::span<const RowMap> rows,
                                          std::uint64_t first_unseen_version) {
  for (ForeignKeyLog& log : logs_)
    std::erase_if(log.by_weight,
                  [&](const auto& entry) { return entry.second.version < first_unseen_version; });
  std::erase_if(logs_, [](const ForeignKeyLog& log) { return log.by_weight.empty(); });
  if (logs_.empty() || plan.table->row_key().empty()) return rows;
  rows_.assign(rows.begin(), rows.end());
  images_.clear();
  for (const ForeignKeyLog& log : logs_) apply(log, plan);
  return rows_;
}

void LateRows::apply(const ForeignKeyLog& log, const Plan& plan) {
  const auto places = log.key.places_in(plan);
  if (!places) return;
  std::vector<KeyTexts> keys;
  std::vector<RowMap*> children;
  for (RowMap& row : rows_) {
    if (row.after.empty()) continue;
    if (auto key = log.key.in_image(plan, *places, row.after)) {
      keys.push_back(std::move(*key));
      children.push_back(&row);
    }
  }
  collator_.prepare(log.key, keys);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto cascade = log.by_weight.find(collator_.weight(log.key, keys[i]));
    if (cascade == log.by_weight.end()) continue;
    std::span<const Cell>& image = children[i]->after;
    if (cascade->second.outcome == Outcome::kUnknown) {
      damaged_.add(plan.table->name, Damage::kWrongValues);
    } else if (cascade->second.outcome == Outcome::kDeleted) {
      image = {};
    } else {
      std::vector<Cell>& cells = images_.emplace_back(image.begin(), image.end());
      for (const std::size_t place : *places) cells[place] = {.state = Cell::State::kNull};
      image = cells;
    }
  }
  std::erase_if(rows_, [](const RowMap& row) { return row.kind == RowKind::kInsert && row.after.empty(); });
}

void LateRows::clear() {
  logs_.clear();
  rows_ = {};
  images_.clear();
}

}  // namespace rowcast::sql
