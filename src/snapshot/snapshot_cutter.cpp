#include "snapshot_cutter.h"

#include <algorithm>
#include <chrono>

namespace rowcast {

Envelope snapshot_envelope(const Stamp& stamp) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.timestamp = static_cast<std::uint32_t>(now / std::chrono::seconds(1)),
          .file = stamp.at.file,
          .offset = stamp.at.offset,
          .schema_id = stamp.schema_id,
          .first_seqno = stamp.first_seqno,
          .commit_time_us = static_cast<std::uint64_t>(now / std::chrono::microseconds(1)),
          .effective_time_us = now / std::chrono::microseconds(1),
          .is_snapshot = true};
}

const Envelope* store_snapshot_envelope(Envelope envelope, Chunk& chunk) {
  envelope.file = chunk.store(envelope.file);
  if (envelope.comment) envelope.comment = chunk.store(*envelope.comment);
  return chunk.store(envelope);
}

SnapshotCutter::SnapshotCutter(const std::shared_ptr<const Plan>& plan, const PipelineConfig& config,
                               Request request)
    : plan_(*plan),
      table_(std::make_shared<const ChunkTable>(config.transforms.project(plan))),
      filter_(config.filter.compile(*plan)),
      request_(std::move(request)) {}

void SnapshotCutter::stamp(Stamp stamp) {
  stamp_ = std::move(stamp);
  envelope_ = snapshot_envelope(stamp_);
  envelope_.comment = request_.comment;
  envelope_.first_unseen_seqno = stamp_.first_unseen_seqno;
  envelope_.has_condition = request_.has_condition;
}

void SnapshotCutter::add_marker(SnapshotEdge edge, Chunk& chunk) {
  chunk.add(store_snapshot_envelope(envelope_, chunk), SnapshotMarker{edge, plan_.table});
  ++envelope_.first_seqno;
}

void SnapshotCutter::begin_rows(PackedRows rows, const Marks& marks, std::vector<bool> left_out) {
  rows_ = std::make_shared<const PackedRows>(std::move(rows));
  marks_ = marks;
  left_out_ = std::move(left_out);
  cursor_.emplace(plan_, rows_->event(plan_));
  rows_split_ = rows_added_ = 0;
  has_row_ = split_next_row();
}

bool SnapshotCutter::split_next_row() {
  while (cursor_->next(slot_)) {
    const bool is_left_out = !left_out_.empty() && left_out_[rows_split_++];
    if (is_left_out) continue;
    if (!filter_ || filter_->includes(slot_.row)) return true;
    if (request_.deleted_key.empty()) continue;
    turn_into_delete(slot_.row);
    return true;
  }
  return false;
}

void SnapshotCutter::turn_into_delete(RowMap& row) {
  key_cells_.assign(row.after.size(), Cell());
  for (const std::size_t column : request_.deleted_key) key_cells_[column] = row.after[column];
  row.kind = RowKind::kDelete;
  row.before = key_cells_;
  row.after = {};
}

void SnapshotCutter::add_held(const HeldChanges::Held& held, Chunk& chunk) {
  Envelope own = envelope_;
  own.effective_time_us = held.effective_time_us;
  own.first_unseen_seqno = held.seqno;
  ++envelope_.first_seqno;
  const Envelope* const envelope = store_snapshot_envelope(own, chunk);
  chunk.share(held.table, 0);
  RowRun run = chunk.open_run(*held.table);
  chunk.add_row_and_values(held.row).envelope = envelope;
  run.count = 1;
  chunk.add(envelope, run);
}

// It splits one row ahead, to know the last one. The values stay where the reader has put them.
bool SnapshotCutter::add_rows(Chunk& chunk, std::size_t full_bytes) {
  if (has_row_) {
    const Envelope* const envelope = store_snapshot_envelope(envelope_, chunk);
    const std::size_t row_bytes = rows_->bytes() / rows_->count();
    chunk.share(table_, 0);
    RowRun run = chunk.open_run(*table_);
    do {
      RowMap& row = chunk.add_row(slot_.row);
      has_row_ = split_next_row();
      row.envelope = envelope;
      row.snapshot = std::min({marks_.other, rows_added_ == 0 ? marks_.first : marks_.other,
                               has_row_ ? marks_.other : marks_.last});
      row.xoffset = rows_added_++;
      ++run.count;
    } while (has_row_ && chunk.bytes() + run.count * row_bytes < full_bytes);
    chunk.share(rows_, run.count * row_bytes);
    chunk.add(envelope, run);
    if (has_row_) return false;
  }
  envelope_.first_seqno += rows_added_;
  cursor_.reset();
  rows_.reset();
  return true;
}

}  // namespace rowcast
