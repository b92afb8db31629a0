#include "held_cascades.h"

#include "collator.h"
#include "rowcast/destinations/sql/canonical_text.h"

namespace rowcast::sql {

void HeldCascades::stop() {
  if (!held_.empty()) damaged_.add(table_.value_or(TableName()), Damage::kWrongValues);
  table_.reset();
  held_.clear();
  vacated_.clear();
  keys_ = 0;
}

bool HeldCascades::takes(const CascadeTable& table) const {
  return is_for(table.definition->name) && table.links.empty();
}

// A collation may take any two texts for one key.
bool HeldCascades::reuses_key(const CopiedKey& key, const KeyEffects& changes) const {
  for (std::size_t i = 0; i < changes.keys.size() && !vacated_.empty(); ++i) {
    const KeyTexts& old = changes.keys[i];
    const auto moved =
        changes.effects[i].moves_keys() ? key_after(changes.effects[i], key, old) : std::nullopt;
    for (std::size_t part = 0; moved && part < old.size(); ++part) {
      const KeyColumn& column = key.columns()[part];
      if ((*moved)[part] != old[part] && (has_loose_collation(*column.source) ||
                                          vacated_.contains(canonical_text(column.kind, (*moved)[part]))))
        return true;
    }
  }
  return false;
}

void HeldCascades::add(const CascadeTable& table, const CascadeLink& link, const CopiedKey& key,
                       KeyEffects changes, std::int64_t microseconds) {
  constexpr std::size_t kMostKeys = 250'000;
  const bool is_unrepeatable = reuses_key(key, changes);
  for (const KeyTexts& old : changes.keys) {
    for (std::size_t part = 0; part < old.size(); ++part)
      vacated_.insert(canonical_text(key.columns()[part].kind, old[part]));
  }
  keys_ += changes.keys.size();
  held_.push_back({{{table}}, link, std::move(changes), microseconds});
  held_.back().link.child = 0;
  if (keys_ > kMostKeys || is_unrepeatable) stop();
}

void HeldCascades::note_change(std::uint64_t seqno) {
  vacated_.clear();
  for (auto held = held_.rbegin(); held != held_.rend() && held->next_change == UINT64_MAX; ++held)
    held->next_change = seqno;
}

std::vector<HeldCascades::Held> HeldCascades::release(std::uint64_t seqno) {
  std::vector<Held> due;
  for (; !held_.empty() && held_.front().next_change <= seqno; held_.pop_front()) {
    keys_ -= held_.front().changes.keys.size();
    if (held_.front().next_change == seqno) due.push_back(std::move(held_.front()));
  }
  return due;
}

}  // namespace rowcast::sql
