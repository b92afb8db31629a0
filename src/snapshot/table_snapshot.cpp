#include "table_snapshot.h"

#include "rowcast/base/log.h"
#include "rowcast/schema/details.h"

namespace rowcast {

TableSnapshot::TableSnapshot(SnapshotJob& job, const PipelineConfig& config,
                             std::shared_ptr<const Table> tracked, TableReader& reader, RateLimiter& rate,
                             Neighbours neighbours, CopyInventory* copy, const StreamPlace& stream)
    : job_(job),
      config_(config),
      reader_(reader),
      rate_(rate),
      neighbours_(std::move(neighbours)),
      copy_(copy),
      meter_("Snapshot of " + job_.table.quoted(), job_.rows) {
  if (neighbours_.head) {
    reader_.start_table();
    arrived_ = Reading{.opened = std::move(neighbours_.head->table), .end = stream.position};
    return;
  }
  ask({}, stream,
      [this, name = job_.table, where = job_.where, tracked = std::move(tracked)](Reading& reading) {
        reading.opened = reader_.open(name, where, tracked);
      });
}

TableSnapshot::~TableSnapshot() {
  if (pending_.valid()) reader_.interrupt();
}

void TableSnapshot::ask(Reading reading, const StreamPlace& stream, std::function<void(Reading&)> read) {
  reading.attempt = attempt_;
  reading.groups_before = stream.groups_passed;
  reading.asked = RateLimiter::Clock::now();
  pending_ =
      std::async(std::launch::async, [this, reading = std::move(reading), read = std::move(read)]() mutable {
        try {
          read(reading);
        } catch (const ConnectionLost&) {
          throw;
        } catch (const Error&) {
          // DDL that the stream has yet to reach may explain it.
          reading.failure = std::current_exception();
        }
        reading.end = reader_.binlog_end();
        return std::move(reading);
      });
}

// Rereads take turns with new chunks, so that a row that never rests holds up only the end.
void TableSnapshot::ask_for_rows(const StreamPlace& stream) {
  constexpr std::size_t kMostKeys = 500;
  if (keyless_ && keyless_->stage == Keyless::Stage::kNeedsView) return ask_for_view(stream);
  if (keyless_ && keyless_->stage != Keyless::Stage::kReading) return;
  const bool scans = !read_to_end_ && job_.rereads.size() < kMostRereads;
  if (!job_.rereads.empty() && !rereading_ && (std::exchange(rereads_next_, !rereads_next_) || !scans)) {
    const std::size_t fitting = config_.snapshot_chunk_bytes() / row_bytes_ + 1;
    Reading reread;
    std::copy_n(job_.rereads.begin(), std::min({job_.rereads.size(), kMostKeys, fitting, rate_.chunk_rows()}),
                std::back_inserter(reread.keys));
    rereading_ = true;
    return ask(std::move(reread), stream, [this](Reading& reading) {
      reading.visibility = reader_.visibility();
      reading.chunk = reader_.read_keys(table_, reading.keys);
    });
  }
  if (!scans) return;
  // One connection is tried only now and then, since several may be what keeps the reader ahead.
  constexpr std::uint64_t kChunksUntilAhead = 8;
  const auto urgency = ++chunks_since_wait_ > kChunksUntilAhead ? TableReader::Urgency::kAhead
                                                                : TableReader::Urgency::kAwaited;
  ask({}, stream,
      [this, range = KeyRange{read_after_, job_.range.until}, rows = rate_.chunk_rows(),
       urgency](Reading& reading) {
        if (!table_.key.empty()) reading.visibility = reader_.visibility();
        reading.chunk = reader_.read_range(table_, range, rows, urgency);
        reading.last_key = last_key_of(table_, reading.chunk);
        reading.rows_follow = LaterRows().follow(reading.chunk, neighbours_.later, reader_);
      });
}

TableSnapshot::Step TableSnapshot::advance(const StreamPlace& stream, BacklogScout* scout) {
  if (keyless_ && keyless_->stage == Keyless::Stage::kCatchingUp) {
    due_ = Due::kHeldChanges;
    return Step::kHasMessages;
  }
  if (touches_.is_spoilt()) watch_from(stream);
  receive();
  const bool may_ask = cutter_ && !pending_.valid() && !(arrived_ && arrived_->failure);
  if (may_ask && RateLimiter::Clock::now() >= rate_.next_read()) ask_for_rows(stream);
  meter_.show(job_.rows, job_.expected_rows);
  if (!arrived_ || !(stream.position.has_reached(arrived_->end) ||
                     (scout != nullptr && may_overtake(*arrived_, stream, *scout))))
    return Step::kWaiting;
  Reading reading = std::move(*arrived_);
  arrived_.reset();
  if (reading.failure) return take_failure(reading.failure);
  if (reading.opened) return take_table(std::move(*reading.opened), stream);
  if (!reading.view) return take_rows(std::move(reading), stream);
  take_view(reading, *reading.view, stream);
  return Step::kWaiting;
}

// A copy must see cascades, and writes through a MERGE table, in their order, and the binlog does not name
// the tables that those change.
bool TableSnapshot::may_overtake(const Reading& reading, const StreamPlace& stream,
                                 BacklogScout& scout) const {
  if (reading.failure || keyless_) return false;
  const ReadableTable& table = reading.opened ? *reading.opened : table_;
  const Table& definition = *table.plan->table;
  if (copy_ != nullptr &&
      (!table.has_read_views || definition.details != Details::kKnown || has_cascades(definition)))
    return false;
  return scout.is_untouched(job_.table, stream.position, reading.end,
                            RateLimiter::Clock::now() - reading.asked);
}

void TableSnapshot::receive() {
  if (arrived_ || !pending_.valid()) return;
  if (pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    chunks_since_wait_ = 0;
    return;
  }
  Reading reading;
  try {
    reading = pending_.get();
  } catch (const TooManyConnections& refusal) {
    throw SnapshotCrowded("{}", refusal.what());
  } catch (const ConnectionLost& loss) {
    throw SnapshotInterrupted("{}", loss.what());
  }
  rate_.note_read(reading.asked, reading.chunk.rows.count());
  if (reading.attempt == attempt_) accept(std::move(reading));
}

void TableSnapshot::accept(Reading reading) {
  const PackedRows& rows = reading.chunk.rows;
  if (rows.count() > 0) row_bytes_ = rows.bytes() / rows.count();
  if (cutter_ && reading.keys.empty()) {
    if (rows.count() > 0) read_after_ = reading.last_key;
    read_to_end_ = reading.chunk.is_last;
  }
  arrived_ = std::move(reading);
}

void TableSnapshot::watch_from(const StreamPlace& stream) {
  touches_ = {};
  watched_from_ = stream.position.at;
  groups_unwatched_ = stream.groups_passed;
  rewind();
}

// Whatever has been read and not sent is read again.
void TableSnapshot::rewind() {
  ++attempt_;
  read_after_ = job_.range.after;
  read_to_end_ = job_.scanned;
  rereading_ = false;
  arrived_.reset();
}

TableSnapshot::Step TableSnapshot::take_failure(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const QueryError& refusal) {
    if (refusal.may_pass()) throw SnapshotInterrupted("{}.", refusal.what());
    if (!refusal.is_missing_table() || (job_.request != 0 && !job_.started))
      throw SnapshotRefused("{}", refusal.what());
  } catch (const Error& other) {
    throw SnapshotRefused("{}", other.what());
  }
  log::warn("The snapshot of {} ends early, because that table is gone.", job_.table.quoted());
  if (!job_.started) return Step::kDone;
  cutter_.emplace(plan_for_packing(std::make_shared<const Table>(Table{.name = job_.table}), false), config_,
                  SnapshotCutter::Request{job_.comment});
  due_ = Due::kCompleteMarker;
  return Step::kHasMessages;
}

TableSnapshot::Step TableSnapshot::take_table(ReadableTable table, const StreamPlace& stream) {
  table_ = std::move(table);
  holds_changes_ = copy_ != nullptr && job_.where.empty() &&
                   (table_.key.empty() || !copy_->has_key_for(*table_.plan->table));
  if (holds_changes_) table_.key.clear();
  job_.only_rereads &= key_names() == job_.key_columns;
  if (job_.only_rereads) {
    cutter_.emplace(table_.plan, config_,
                    SnapshotCutter::Request{.has_condition = true, .deleted_key = table_.key});
    job_.key_order = table_.key_order;
    watch_from(stream);
    return Step::kWaiting;
  }
  cutter_.emplace(table_.plan, config_, SnapshotCutter::Request{job_.comment, !job_.where.empty()});
  if (table_.key.empty() && !holds_changes_) {
    log::warn(
        "{} has no primary key and no unique key on NOT NULL columns. It is read in one SELECT, a row that "
        "changes meanwhile may come twice, or in its old form after the change, and after an interruption it "
        "starts over.",
        job_.table.quoted());
  }
  if (job_.started && !table_.key.empty() && table_.key_order == job_.key_order) {
    log::info("Resuming the snapshot of {} after {} rows.", job_.table.quoted(), job_.rows);
    watch_from(stream);
    return Step::kWaiting;
  }
  log::info("Starting the snapshot of {}{}.", job_.table.quoted(), job_.started ? " over" : "");
  due_ = Due::kStartMarker;
  return Step::kHasMessages;
}

void TableSnapshot::start_job(const StreamPlace& stream) {
  job_ = {.id = job_.id,
          .request = job_.request,
          .table = job_.table,
          .where = job_.where,
          .comment = job_.comment,
          .started = true};
  job_.key_columns = key_names();
  job_.key_order = table_.key.empty() ? "" : table_.key_order;
  job_.expected_rows = table_.expected_rows;
  if (holds_changes_) keyless_ = std::make_unique<Keyless>(config_.spill_directory, *table_.plan->table);
  watch_from(stream);
  // No event has passed since the head was taken, so its rows count as read now.
  std::optional<TableHead> head = std::exchange(neighbours_.head, std::nullopt);
  if (!head || !head->chunk || table_.key.empty()) return;
  KeyLiterals last_key = last_key_of(table_, *head->chunk);
  accept({.groups_before = stream.groups_passed,
          .visibility = {stream.position.at},
          .chunk = std::move(*head->chunk),
          .last_key = std::move(last_key),
          .rows_follow = head->rows_follow,
          .end = stream.position});
}

std::vector<std::string> TableSnapshot::key_names() const {
  std::vector<std::string> names;
  for (const std::size_t column : table_.key) names.push_back(table_.plan->table->columns[column].name);
  return names;
}

// Every change that the SELECT may have missed must have come after the watch began.
bool TableSnapshot::is_covered(const Reading& reading, std::uint64_t unsure) const {
  const Visibility& visibility = reading.visibility;
  return visibility.end >= watched_from_ && unsure <= reading.groups_before - groups_unwatched_ &&
         (visibility.commits_in_order || unsure == 0);
}

// The second try mostly succeeds. After that, some commit is waiting, as for a semi-synchronous replica.
void TableSnapshot::await_settled_server() {
  constexpr std::chrono::milliseconds kPause(100);
  constexpr std::uint64_t kTriesUntilWarning = 100;
  rewind();
  if (++uncovered_in_a_row_ > 2) rate_.pause(kPause);
  if (uncovered_in_a_row_ == kTriesUntilWarning) {
    log::warn(
        "The snapshot of {} waits for a transaction that is under way on the server. SHOW PROCESSLIST "
        "there shows it. With binlog_order_commits=OFF, each chunk needs a moment without any: turn that ON.",
        job_.table.quoted());
  }
}

TableSnapshot::Step TableSnapshot::take_rows(Reading reading, const StreamPlace& stream) {
  const Visibility& visibility = reading.visibility;
  const std::uint64_t unsure = visibility.unsure(stream.position);
  due_touches_ = touches_.missed_by(visibility.end, unsure);
  if (keyless_) {
    const bool is_first_read = keyless_->reads == 0;
    locate_view(reading.chunk);
    if (!is_first_read) return Step::kWaiting;
  }
  if (!table_.key.empty() && !is_covered(reading, unsure)) {
    await_settled_server();
    return Step::kWaiting;
  }
  uncovered_in_a_row_ = 0;
  due_reading_ = std::move(reading);
  due_ = Due::kRows;
  return Step::kHasMessages;
}

void TableSnapshot::begin_messages(Stamp stamp, const StreamPlace& stream) {
  stamp.first_unseen_seqno = touches_.first_cascade();
  cutter_->stamp(std::move(stamp));
  if (due_ == Due::kStartMarker) start_job(stream);
  if (due_ == Due::kRows) begin_rows();
}

void TableSnapshot::begin_rows() {
  Reading& reading = due_reading_;
  for (const KeyLiterals& key : reading.keys) {
    const auto touch = due_touches_.find(key);
    if (touch == due_touches_.end() || touch->second) job_.rereads.erase(key);
  }
  if (reading.keys.empty()) {
    if (!reading.last_key.empty()) job_.range.after = reading.last_key;
    job_.scanned = reading.chunk.is_last;
    rows_follow_ = reading.rows_follow;
  } else {
    rereading_ = false;
  }
  std::vector<bool> left_out = leave_out_touched(reading.chunk.rows);
  cutter_->begin_rows(std::move(reading.chunk.rows), marks(), std::move(left_out));
}

std::vector<bool> TableSnapshot::leave_out_touched(const PackedRows& rows) {
  std::vector<bool> left_out;
  if (due_touches_.empty()) return left_out;
  KeyLiterals key;
  RowSlot slot;
  for (RowCursor cursor(*table_.plan, rows.event(*table_.plan)); cursor.next(slot);) {
    read_key(*table_.plan, table_.key, slot.row.after, {}, key);
    const auto touch = due_touches_.find(key);
    left_out.push_back(touch != due_touches_.end());
    if (left_out.back() && !touch->second) job_.rereads.insert(key);
  }
  return left_out;
}

bool TableSnapshot::fill(Chunk& chunk, std::size_t full_bytes) {
  if (due_ == Due::kRows) {
    if (!cutter_->add_rows(chunk, full_bytes)) return false;
    job_.rows += cutter_->rows_added();
    if (job_.scanned && job_.rereads.empty() && !keyless_) due_ = Due::kCompleteMarker;
  }
  if (due_ == Due::kHeldChanges && !add_held_changes(chunk, full_bytes)) return false;
  if (job_.only_rereads) return true;
  if (due_ == Due::kStartMarker) cutter_->add_marker(SnapshotEdge::kStart, chunk);
  if (due_ == Due::kCompleteMarker) cutter_->add_marker(SnapshotEdge::kComplete, chunk);
  return true;
}

SnapshotCutter::Marks TableSnapshot::marks() const {
  using enum SnapshotMark;
  if (job_.request != 0) return {};
  const bool ends_table = job_.scanned && job_.rereads.empty();
  return {job_.rows > 0                  ? kInitial
          : neighbours_.rows_came_before ? kFirstOfTable
                                         : kFirst,
          !ends_table    ? kInitial
          : rows_follow_ ? kLastOfTable
                         : kLast,
          kInitial};
}

}  // namespace rowcast
