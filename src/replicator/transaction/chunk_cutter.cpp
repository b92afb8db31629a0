#include "chunk_cutter.h"

namespace rowcast {
namespace {

// Only an event that takes more than this is cut in two. So where a cut falls depends on the event alone, and
// a format that gathers an event's rows gives the same messages in every run.
constexpr std::size_t kMostRunBytes = std::size_t{1} << 20;

}  // namespace

void ChunkCutter::begin(Transaction& transaction, const Commit& commit) {
  const Group& group = *commit.rows_group;
  transaction_ = &transaction;
  commit_ = commit;
  envelope_ = {.xid = commit.xid,
               .server_id = group.server_id,
               .thread_id = group.thread_id,
               .schema_id = commit.schema_id,
               .first_seqno = next_seqno_ + transaction.statement_changes.size(),
               .begin_offset = group.begin_offset,
               .commit_time_us = group.commit_time_us,
               .effective_time_us = commit.commit_group->effective_time_us};
  query_.reset();
  events_left_ = transaction.row_events;
  next_row_ = 0;
  earliest_time_ = UINT32_MAX;
  transaction.spool.start_reading();
}

bool ChunkCutter::cut(Chunk& chunk, std::size_t full_bytes) {
  enter(chunk);
  if (next_row_ == 0 && commit_.rows_delivered == 0) add_statement_changes(chunk);
  while (cursor_ || events_left_ > 0) {
    try {
      if (!cursor_) open_event(chunk);
      add_run(chunk);
    } catch (const DecodeError& damage) {
      throw DamagedBinlog({commit_.rows_group->start.file, record_.offset}, damage);
    }
    if ((cursor_ || events_left_ > 0) && chunk.bytes() >= full_bytes) return false;
  }
  if (metrics_ != nullptr && next_row_ > 0) {
    metrics_->transaction_rows.add(next_row_);
    metrics_->transaction_ms.add(std::uint64_t{record_.timestamp - earliest_time_} * 1000);
  }
  next_seqno_ = envelope_.first_seqno + next_row_;
  transaction_ = nullptr;
  return true;
}

// Gives the chunk its own copy of what the transaction's envelopes point to.
void ChunkCutter::enter(Chunk& chunk) {
  const Group& group = chunk.store(*commit_.rows_group);
  envelope_.file = group.start.file;
  envelope_.gtid = group.gtid ? &*group.gtid : nullptr;
  committed_at_ =
      commit_.commit_group == commit_.rows_group ? &group.start : &chunk.store(*commit_.commit_group).start;
  if (query_) chunk.share(query_, 0);
}

void ChunkCutter::add_statement_changes(Chunk& chunk) {
  std::uint64_t seqno = next_seqno_;
  for (StatementChange& change : transaction_->statement_changes) {
    Envelope envelope = envelope_;
    envelope.timestamp = change.timestamp;
    envelope.xid.reset();
    envelope.offset = change.offset;
    envelope.thread_id = change.thread_id;
    envelope.first_seqno = seqno++;
    chunk.add(chunk.store(envelope), std::move(change.content));
  }
}

void ChunkCutter::open_event(Chunk& chunk) {
  Bytes body;
  while (transaction_->spool.next(record_, body) && record_.table == nullptr) {
    query_ = body.empty() ? nullptr : std::make_shared<const std::string>(as_text(body));
    envelope_.query = query_ ? std::optional<std::string_view>(*query_) : std::nullopt;
    if (query_) chunk.share(query_, body.size());
  }
  --events_left_;
  earliest_time_ = std::min(earliest_time_, record_.timestamp);
  envelope_.timestamp = record_.timestamp;
  envelope_.offset = record_.offset;

  const CapturedTable& table = *record_.table;
  event_ = read_rows_event(record_.type, body, inflated_);
  RowsEvent event = event_;
  const Plan& plan = table.plan;
  // One copy of a whole event is cheaper than one of each value.
  constexpr std::size_t kMostWholeEventBytes = std::size_t{64} << 10;
  is_event_owned_ =
      event.rows.size() <= kMostWholeEventBytes && !event.partial_json && !plan.has_compressed_columns;
  if (is_event_owned_ && !event.rows.empty()) event.rows = chunk.store(event.rows);
  index_in_event_ = 0;
  cursor_.emplace(plan, event);
  splits_in_place_ = is_event_owned_ && !table.filter && cursor_->only_splits();
  if (splits_in_place_ ? cursor_->is_at_end() : !table.next_row(*cursor_, slot_)) cursor_.reset();
}

void ChunkCutter::add_run(Chunk& chunk) {
  if (!cursor_) return;
  const Envelope* const envelope = chunk.store(envelope_);
  CapturedTable& table = *record_.table;
  if (std::exchange(table.last_chunk, chunk.number()) != chunk.number())
    chunk.share(table.shared_from_this(), 0);
  RowRun run = chunk.open_run(table);
  run.committed_at = committed_at_;
  run.checks_foreign_keys = event_.checks_foreign_keys;
  // A row that may be filtered out is split one ahead, to know the last one.
  const auto split_ahead = [&] { return table.next_row(*cursor_, slot_); };
  if (splits_in_place_) {
    add_rows(
        chunk, envelope, run, [&]() -> RowMap& { return chunk.add_next_row(*cursor_); },
        [&] { return !cursor_->is_at_end(); });
  } else if (is_event_owned_) {
    add_rows(
        chunk, envelope, run, [&]() -> RowMap& { return chunk.add_row(slot_.row); }, split_ahead);
  } else {
    add_rows(
        chunk, envelope, run, [&]() -> RowMap& { return chunk.add_row_and_values(slot_.row); }, split_ahead);
  }
  run.delivered_before = std::min<std::uint64_t>(
      run.count, commit_.rows_delivered - std::min(commit_.rows_delivered, next_row_));
  next_row_ += run.count;
  if (table.cascades) return chunk.add(envelope, CascadeRun{run, table.cascades});
  count(run);
  chunk.add(envelope, run);
}

template <typename AddRow, typename HasMore>
void ChunkCutter::add_rows(const Chunk& chunk, const Envelope* envelope, RowRun& run, const AddRow& add_row,
                           const HasMore& has_more) {
  const std::size_t end_bytes = chunk.bytes() + kMostRunBytes;
  for (;;) {
    RowMap& row = add_row();
    row.envelope = envelope;
    row.xoffset = next_row_ + run.count++;
    row.index_in_event = index_in_event_++;
    if (!has_more()) {
      row.commit = events_left_ == 0;
      return cursor_.reset();
    }
    if (chunk.bytes() >= end_bytes) return leave_chunk_inside_event();
    row.more_in_event = true;
  }
}

// The chunk is about to go, so the cursor must not read its copy of the event any longer.
void ChunkCutter::leave_chunk_inside_event() {
  if (!std::exchange(is_event_owned_, false)) return;
  splits_in_place_ = false;
  cursor_.emplace(record_.table->plan, event_);
  for (std::uint32_t row = 0; row <= index_in_event_; ++row) record_.table->next_row(*cursor_, slot_);
}

void ChunkCutter::count(const RowRun& run) {
  if (metrics_ == nullptr || run.count == run.delivered_before) return;
  CapturedTable& table = *record_.table;
  if (table.rows_sent == nullptr) table.rows_sent = &metrics_->rows_of(table.plan.table->name);
  table.rows_sent->add(run.count - run.delivered_before);
  metrics_->rows.add(run.count - run.delivered_before);
}

}  // namespace rowcast
