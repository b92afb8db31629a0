#include "held_cascades.h"

namespace rowcast::sql {

void HeldCascades::stop() {
  if (!held_.empty()) damaged_.add(table_.value_or(TableName()), Damage::kWrongValues);
  table_.reset();
  held_.clear();
  keys_ = 0;
}

bool HeldCascades::takes(const CascadeTable& table, const Effect& effect) const {
  return is_for(table.definition->name) && table.links.empty() && !effect.moves_keys();
}

void HeldCascades::add(const CascadeTable& table, const CascadeLink& link, KeyEffects changes,
                       std::int64_t microseconds) {
  constexpr std::size_t kMostKeys = 250'000;
  keys_ += changes.keys.size();
  held_.push_back({{{table}}, link, std::move(changes), microseconds});
  held_.back().link.child = 0;
  if (keys_ > kMostKeys) stop();
}

void HeldCascades::note_change(std::uint64_t seqno) {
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
