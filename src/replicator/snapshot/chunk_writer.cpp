#include "chunk_writer.h"

namespace rowcast {

ChunkWriter::ChunkWriter(std::shared_ptr<const Plan> plan, const Filter& filter, const Transforms& transforms,
                         Producer& producer, std::optional<std::string> comment, bool has_condition)
    : plan_(std::move(plan)),
      producer_(producer),
      filter_(filter.compile(*plan_)),
      sink_(producer.open_table(transforms.project(plan_))),
      comment_(std::move(comment)),
      has_condition_(has_condition) {}

Envelope snapshot_envelope(const Coordinates& at, std::uint64_t schema_id, std::uint64_t first_seqno) {
  // The stream's serials count up from 0, so these never meet them.
  thread_local std::uint64_t serial = UINT64_MAX;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return {.serial = serial--,
          .timestamp = static_cast<std::uint32_t>(now / std::chrono::seconds(1)),
          .file = at.file,
          .offset = at.offset,
          .schema_id = schema_id,
          .first_seqno = first_seqno,
          .commit_time_us = static_cast<std::uint64_t>(now / std::chrono::microseconds(1)),
          .is_snapshot = true};
}

void ChunkWriter::stamp(const Coordinates& at, std::uint64_t schema_id, std::uint64_t first_seqno) {
  at_ = at;
  envelope_ = snapshot_envelope(at_, schema_id, first_seqno);
  envelope_.comment = comment_;
  envelope_.has_condition = has_condition_;
}

void ChunkWriter::send_edge(SnapshotEdge edge) {
  producer_.send_snapshot_edge(edge, *plan_->table, envelope_);
  ++envelope_.first_seqno;
}

std::uint64_t ChunkWriter::send_rows(const PackedRows& rows, const Marks& marks,
                                     const std::function<bool(const RowMap&)>& keeps) {
  RowCursor cursor(*plan_, rows.event(*plan_));
  const auto next = [&](RowSlot& slot) {
    while (cursor.next(slot)) {
      if ((!keeps || keeps(slot.row)) && (!filter_ || filter_->includes(slot.row))) return true;
    }
    return false;
  };
  std::uint64_t count = 0;
  for (bool more = next(slots_[0]); more; ++count) {
    RowMap& row = slots_[count % 2].row;
    more = next(slots_[(count + 1) % 2]);
    row.envelope = &envelope_;
    row.xoffset = count;
    row.snapshot =
        std::min({marks.other, count == 0 ? marks.first : marks.other, more ? marks.other : marks.last});
    sink_->send(row);
  }
  envelope_.first_seqno += count;
  return count;
}

}  // namespace rowcast
