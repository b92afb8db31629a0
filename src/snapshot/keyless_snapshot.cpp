// The part of TableSnapshot that fills a copy which cannot tell the table's rows apart.
#include "rowcast/base/log.h"
#include "table_snapshot.h"

namespace rowcast {

void TableSnapshot::ask_for_view(const StreamPlace& stream) {
  keyless_->stage = Keyless::Stage::kOpening;
  ask({}, stream, [this](Reading& reading) {
    reading.view = reader_.open_view(table_);
    reading.visibility = reading.view->visibility;
  });
}

void TableSnapshot::take_view(const Reading& reading, const ReadView& view, const StreamPlace& stream) {
  // The write that keeps the table open may be from before the first held change, but not for long.
  constexpr std::uint64_t kTriesForEarlierWrite = 6;
  const bool awaits_write =
      view.may_be_written && keyless_->held.end() == 0 && uncovered_in_a_row_ < kTriesForEarlierWrite;
  const std::uint64_t unsure = view.visibility.unsure(stream.position);
  if (awaits_write || !is_covered(reading, unsure) ||
      !keyless_->locator.begin(view, unsure + (view.may_be_written ? 1 : 0))) {
    keyless_->stage = Keyless::Stage::kNeedsView;
    return await_settled_server();
  }
  uncovered_in_a_row_ = 0;
  read_to_end_ = false;
  keyless_->stage = Keyless::Stage::kReading;
}

void TableSnapshot::locate_view(const SnapshotChunk& chunk) {
  constexpr std::uint64_t kReadsUntilWarning = 100;
  ViewLocator& locator = keyless_->locator;
  locator.add_rows(*table_.plan, chunk.rows);
  if (!chunk.is_last) return;
  if (!locator.end()) {
    throw SnapshotInterrupted(
        "{} has no key, and has changed in a way that the binlog does not show in full.",
        job_.table.quoted());
  }
  const std::optional<std::uint64_t> place = locator.first_unseen();
  keyless_->next_held = place.value_or(0);
  keyless_->stage = place ? Keyless::Stage::kCatchingUp : Keyless::Stage::kNeedsView;
  if (place) return;
  log::debug("{} changed as its SELECT began, so its checksum is read.", job_.table.quoted());
  if (++keyless_->reads == kReadsUntilWarning) {
    log::warn(
        "The snapshot of {} waits for a pause in a run of equal changes, which cannot be told apart without "
        "a "
        "key. Give the table a primary key.",
        job_.table.quoted());
  }
}

bool TableSnapshot::add_held_changes(Chunk& chunk, std::size_t full_bytes) {
  HeldChanges& held = keyless_->held;
  // Only so many numbers are set aside for one round of messages.
  for (; keyless_->next_held < held.end() && keyless_->sent_in_round < RateLimiter::kMostChunkRows;
       ++keyless_->sent_in_round) {
    if (chunk.bytes() >= full_bytes) return false;
    cutter_->add_held(held.read(keyless_->next_held), chunk);
  }
  keyless_->sent_in_round = 0;
  if (keyless_->next_held == held.end()) due_ = Due::kCompleteMarker;
  return true;
}

}  // namespace rowcast
