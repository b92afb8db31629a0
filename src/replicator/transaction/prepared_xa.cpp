#include "prepared_xa.h"

#include <algorithm>

namespace rowcast {

PreparedXa::PreparedXa(const Checkpoint& checkpoint, std::size_t memory_bytes) : memory_limit_(memory_bytes) {
  for (const auto& [xid, group_id] : checkpoint.undecided) {
    prepared_.emplace(xid, Prepared{group_id, checkpoint.oldest_prepare.value_or(Position())});
  }
}

template <typename Predicate>
std::optional<Position> PreparedXa::oldest(Predicate counts) const {
  const Position* oldest = nullptr;
  for (const auto& [xid, prepared] : prepared_) {
    if (counts(prepared) && (oldest == nullptr || !prepared.before.has_reached(*oldest)))
      oldest = &prepared.before;
  }
  return oldest != nullptr ? std::optional(*oldest) : std::nullopt;
}

std::vector<UndecidedXa> PreparedXa::undecided() const {
  std::vector<UndecidedXa> all;
  all.reserve(prepared_.size());
  for (const auto& [xid, prepared] : prepared_) all.push_back({xid, prepared.group_id});
  return all;
}

std::optional<Position> PreparedXa::oldest_prepare() const {
  return oldest([](const Prepared& prepared) { return !prepared.group_id.empty(); });
}

void PreparedXa::note_prepare(const std::string& xid, std::string group_id, Position before) {
  forget(xid);
  prepared_.emplace(xid, Prepared{std::move(group_id), std::move(before)});
}

void PreparedXa::prepare(const GroupTracker& tracker, Transaction rows) {
  if (memory_bytes_ + rows.spool.size() > memory_limit_) rows.spool.spill();
  rows.spool.shrink_to_fit();
  note_prepare(tracker.name(), rows.empty() ? "" : tracker.group().id(), tracker.position());
  memory_bytes_ += rows.spool.memory_bytes();
  Prepared& prepared = prepared_.at(tracker.name());
  prepared.group = tracker.group();
  prepared.memory_bytes = rows.spool.memory_bytes();
  prepared.rows = std::move(rows);
}

PreparedXa::Prepared* PreparedXa::find(const std::string& xid) {
  const auto found = prepared_.find(xid);
  return found == prepared_.end() ? nullptr : &found->second;
}

void PreparedXa::forget(const std::string& xid) {
  if (const auto forgotten = prepared_.extract(xid)) memory_bytes_ -= forgotten.mapped().memory_bytes;
}

std::optional<Position> PreparedXa::start_of_lacking() const {
  return oldest(std::mem_fn(&Prepared::lacks_rows));
}

bool PreparedXa::lacks_rows_of(const Group& group) const {
  const std::string id = group.id();
  return std::ranges::any_of(
      prepared_, [&](const auto& entry) { return entry.second.lacks_rows() && entry.second.group_id == id; });
}

}  // namespace rowcast
