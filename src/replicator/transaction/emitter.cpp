#include "emitter.h"

#include "rowcast/row/unknown_label.h"

namespace rowcast {

void Emitter::emit(Transaction& transaction, const Commit& commit) {
  constexpr std::size_t kBytesBetweenPauses = std::size_t{256} << 10;
  const Group& group = commit.group;
  envelope_ = {.serial = envelope_.serial,
               .file = group.start.file,
               .gtid = group.gtid ? &*group.gtid : nullptr,
               .server_id = group.server_id,
               .schema_id = commit.schema_id,
               .first_seqno = next_seqno_,
               .begin_offset = group.begin_offset,
               .commit_time_us = group.commit_time_us};
  watcher_.before_changes(!transaction.notices.empty());
  under_way_ = true;
  rows_to_skip_ = commit.rows_delivered;
  if (rows_to_skip_ == 0) emit_notices(transaction.notices);

  envelope_.first_seqno = next_seqno_ + transaction.notices.size();
  envelope_.xid = commit.xid;
  envelope_.thread_id = group.thread_id;
  std::uint64_t events_left = transaction.row_events;
  std::size_t bytes_since_pause = 0;
  std::uint32_t earliest = UINT32_MAX;
  Spool::Record record;
  transaction.spool.start_reading();
  for (Bytes body; events_left > 0 && transaction.spool.next(record, body);) {
    if (record.target == nullptr) {
      query_.reset(kBytesBetweenPauses);
      query_.append(body);
      envelope_.query = body.empty() ? std::nullopt : std::optional(query_.text());
      continue;
    }
    if (bytes_since_pause >= kBytesBetweenPauses) {
      bytes_since_pause = 0;
      pause_();
    }
    bytes_since_pause += body.size();
    earliest = std::min(earliest, record.timestamp);
    try {
      emit_rows(record, body, --events_left == 0);
    } catch (const DecodeError& damage) {
      throw DamagedBinlog({group.start.file, record.offset}, damage);
    } catch (const UnknownLabel& label) {
      throw UnknownLabel("At {}:{}: {}", group.start.file, record.offset, label.cause());
    }
  }
  if (next_row_ > 0) watcher_.count_transaction(next_row_, envelope_.timestamp - earliest);
  next_seqno_ = envelope_.first_seqno + next_row_;
  next_row_ = rows_to_skip_ = 0;
  under_way_ = false;
}

void Emitter::emit_notices(const std::vector<Notice>& notices) {
  for (const Notice& notice : notices) {
    ++envelope_.serial;
    envelope_.timestamp = notice.timestamp;
    envelope_.offset = notice.offset;
    envelope_.thread_id = notice.thread_id;
    if (notice.change) {
      producer_.send_ddl(*notice.change, notice.sql, envelope_);
    } else if (notice.partition_change) {
      producer_.send_partition_change(*notice.table, *notice.partition_change, envelope_);
    } else {
      producer_.send_truncate(*notice.table, envelope_);
    }
    ++envelope_.first_seqno;
  }
}

// Reads one row ahead, to know the last one when it is sent.
void Emitter::emit_rows(const Spool::Record& record, Bytes body, bool is_last) {
  ++envelope_.serial;
  envelope_.timestamp = record.timestamp;
  envelope_.offset = record.offset;
  const Target& target = *record.target;
  RowCursor cursor(*target.plan, read_rows_event(record.type, body, inflated_));
  RowSlot* current = &slots_[0];
  RowSlot* ahead = &slots_[1];
  const bool is_watched = watcher_.watches(*target.plan);
  std::uint32_t index = 0;
  for (bool more = target.next_row(cursor, *current); more; ++next_row_, std::swap(current, ahead)) {
    more = target.next_row(cursor, *ahead);
    RowMap& row = current->row;
    row.envelope = &envelope_;
    row.xoffset = next_row_;
    row.index_in_event = index++;
    row.more_in_event = more;
    row.commit = is_last && !more;
    if (is_watched) watcher_.note_row(row);
    if (next_row_ >= rows_to_skip_) {
      target.sink->send(row);
    } else {
      target.sink->recount(row);
    }
  }
  if (next_row_ > rows_to_skip_)
    watcher_.count_rows(*record.target, std::min<std::uint64_t>(index, next_row_ - rows_to_skip_));
}

}  // namespace rowcast
