#include "table_copy.h"

#include "rowcast/base/log.h"
#include "rowcast/io/failpoint.h"

namespace rowcast {

TableCopy::TableCopy(const SnapshotHost& host, TableReader& reader, Pace& pace, SnapshotProgress& progress,
                     std::vector<TableName> later)
    : host_(host),
      reader_(reader),
      pace_(pace),
      progress_(progress),
      job_(progress.jobs.front()),
      later_(std::move(later)),
      meter_("Snapshot of " + job_.table.quoted(), job_.rows) {
  ask({}, [this, name = job_.table, where = job_.where, tracked = host.history.schema.find(job_.table)](
              Reading& reading) { reading.opened = reader_.open(name, where, tracked); });
}

TableCopy::~TableCopy() {
  if (pending_.valid()) reader_.interrupt();
}

void TableCopy::ask(Reading reading, std::function<void(Reading&)> read) {
  reading.attempt = attempt_;
  reading.groups_before = host_.pipeline.groups_passed();
  reading.asked = Pace::Clock::now();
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
void TableCopy::ask_for_rows() {
  constexpr std::size_t kMostKeys = 500;
  const bool scans = !read_to_end_ && job_.rereads.size() < kMostRereads;
  if (!job_.rereads.empty() && !rereading_ && (std::exchange(rereads_next_, !rereads_next_) || !scans)) {
    const std::size_t fitting = host_.config.chunk_bytes() / row_bytes_ + 1;
    Reading reread;
    std::copy_n(job_.rereads.begin(), std::min({job_.rereads.size(), kMostKeys, fitting, pace_.chunk_rows()}),
                std::back_inserter(reread.keys));
    rereading_ = true;
    return ask(std::move(reread), [this](Reading& reading) {
      reading.visibility = reader_.visibility();
      reading.chunk = reader_.read_keys(table_, reading.keys);
    });
  }
  if (!scans) return;
  ask({}, [this, after = read_after_, rows = pace_.chunk_rows()](Reading& reading) {
    if (!table_.key.empty()) reading.visibility = reader_.visibility();
    reading.chunk = reader_.read_after(table_, after, rows);
    reading.last_key = last_key_of(table_, reading.chunk);
    if (!reading.chunk.is_last || reading.chunk.rows.count() == 0) return;
    reading.rows_follow =
        later_.size() == kMostLaterTables ||
        std::ranges::any_of(later_, [&](const TableName& name) { return reader_.has_rows(name); });
  });
}

bool TableCopy::advance() {
  if (touches_.is_spoilt()) watch_from_here();
  receive();
  const bool may_ask = writer_ && !pending_.valid() && !(arrived_ && arrived_->failure);
  if (may_ask && Pace::Clock::now() >= pace_.next_read()) ask_for_rows();
  meter_.show(job_.rows, job_.expected_rows);
  if (!arrived_ || !host_.pipeline.tracker().position().has_reached(arrived_->end)) return false;
  Reading reading = std::move(*arrived_);
  arrived_.reset();
  return take(reading);
}

void TableCopy::receive() {
  if (arrived_ || !pending_.valid() ||
      pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  Reading reading;
  try {
    reading = pending_.get();
  } catch (const ConnectionLost& loss) {
    throw SnapshotInterrupted("{}", loss.what());
  }
  const PackedRows& rows = reading.chunk.rows;
  pace_.note_read(reading.asked, rows.count());
  if (reading.attempt != attempt_) return;
  if (rows.count() > 0) row_bytes_ = rows.bytes() / rows.count();
  if (writer_ && reading.keys.empty()) {
    if (rows.count() > 0) read_after_ = reading.last_key;
    read_to_end_ = reading.chunk.is_last;
  }
  arrived_ = std::move(reading);
}

void TableCopy::watch_from_here() {
  touches_ = {};
  watched_from_ = host_.pipeline.tracker().position().at;
  groups_unwatched_ = host_.pipeline.groups_passed();
  rewind();
}

// Whatever has been read and not sent is read again.
void TableCopy::rewind() {
  ++attempt_;
  read_after_ = job_.after;
  read_to_end_ = job_.scanned;
  rereading_ = false;
  arrived_.reset();
}

bool TableCopy::take(Reading& reading) {
  if (reading.failure) return take_failure(reading.failure);
  if (!reading.opened) return take_rows(reading);
  take_table(std::move(*reading.opened));
  return false;
}

bool TableCopy::take_failure(const std::exception_ptr& failure) {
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
  if (!job_.started) {
    progress_.jobs.pop_front();
    return true;
  }
  writer_.emplace(plan_for_packing(std::make_shared<const Table>(Table{.name = job_.table}), false),
                  host_.config.filter, host_.config.transforms, host_.producer, job_.comment);
  begin_messages();
  return complete();
}

void TableCopy::take_table(ReadableTable table) {
  table_ = std::move(table);
  writer_.emplace(table_.plan, host_.config.filter, host_.config.transforms, host_.producer, job_.comment,
                  !job_.where.empty());
  if (table_.key.empty()) {
    log::warn(
        "{} has no primary key and no unique key on NOT NULL columns. It is read in one SELECT, a row that "
        "changes meanwhile may come twice, or in its old form after the change, and after an interruption it "
        "starts over.",
        job_.table.quoted());
  }
  if (job_.started && !table_.key.empty() && table_.key_order == job_.key_order) {
    log::info("Resuming the snapshot of {} after {} rows.", job_.table.quoted(), job_.rows);
    return watch_from_here();
  }
  log::info("Starting the snapshot of {}{}.", job_.table.quoted(), job_.started ? " over" : "");
  begin_messages();
  writer_->send_edge(SnapshotEdge::kStart);
  job_ = {job_.request, job_.table, job_.where, job_.comment, true};
  for (const std::size_t column : table_.key)
    job_.key_columns.push_back(table_.plan->table->columns[column].name);
  job_.key_order = table_.key_order;
  job_.expected_rows = table_.expected_rows;
  watch_from_here();
  host_.end_messages();
}

// The second try mostly succeeds. After that, some commit is waiting, as for a semi-synchronous replica.
void TableCopy::await_settled_server() {
  constexpr std::chrono::milliseconds kPause(100);
  constexpr std::uint64_t kTriesUntilWarning = 100;
  rewind();
  if (++uncovered_in_a_row_ > 2) pace_.pause(kPause);
  if (uncovered_in_a_row_ == kTriesUntilWarning) {
    log::warn(
        "The snapshot of {} waits for a transaction that is under way on the server. SHOW PROCESSLIST "
        "there shows it. With binlog_order_commits=OFF, each chunk needs a moment without any: turn that ON.",
        job_.table.quoted());
  }
}

bool TableCopy::take_rows(const Reading& reading) {
  const Visibility& visibility = reading.visibility;
  const std::uint64_t unsure = visibility.unsure(host_.pipeline.tracker().position());
  const TouchLog::Touches touches = touches_.missed_by(visibility.end, unsure);
  // Every change that the SELECT may have missed must have come after the watch began.
  const bool is_covered = visibility.end >= watched_from_ &&
                          unsure <= reading.groups_before - groups_unwatched_ &&
                          (visibility.commits_in_order || unsure == 0);
  if (!table_.key.empty() && !is_covered) {
    await_settled_server();
    return false;
  }
  uncovered_in_a_row_ = 0;
  begin_messages();
  for (const KeyLiterals& key : reading.keys) {
    const auto touch = touches.find(key);
    if (touch == touches.end() || touch->second) job_.rereads.erase(key);
  }
  if (reading.keys.empty()) {
    if (!reading.last_key.empty()) job_.after = reading.last_key;
    job_.scanned = reading.chunk.is_last;
    rows_follow_ = reading.rows_follow;
  } else {
    rereading_ = false;
  }
  KeyLiterals key;
  const std::function<bool(const RowMap&)> is_untouched = [&](const RowMap& row) {
    read_key(*table_.plan, table_.key, row.after, {}, key);
    const auto touch = touches.find(key);
    if (touch != touches.end() && !touch->second) job_.rereads.insert(key);
    return touch == touches.end();
  };
  const std::uint64_t sent =
      writer_->send_rows(reading.chunk.rows, marks(), touches.empty() ? nullptr : is_untouched);
  job_.rows += sent;
  host_.vitals.rows.add(sent);
  host_.vitals.rows_of(job_.table).add(sent);
  progress_.initial_has_rows |= sent > 0 && job_.request == 0;
  failpoint("chunk-sent");
  if (job_.scanned && job_.rereads.empty()) return complete();
  host_.end_messages();
  return false;
}

ChunkWriter::Marks TableCopy::marks() const {
  using enum SnapshotMark;
  if (job_.request != 0) return {};
  const bool ends_table = job_.scanned && job_.rereads.empty();
  return {job_.rows > 0                ? kInitial
          : progress_.initial_has_rows ? kFirstOfTable
                                       : kFirst,
          !ends_table    ? kInitial
          : rows_follow_ ? kLastOfTable
                         : kLast,
          kInitial};
}

void TableCopy::begin_messages() {
  const std::uint64_t first_seqno = host_.begin_messages();
  writer_->stamp(host_.pipeline.tracker().position().at, host_.history.id, first_seqno);
}

bool TableCopy::complete() {
  writer_->send_edge(SnapshotEdge::kComplete);
  log::info("The snapshot of {} is complete: {} rows.", job_.table.quoted(), job_.rows);
  if (job_.request != 0) {
    progress_.finished_request = job_.request;
    progress_.finished_rows = job_.rows;
  }
  progress_.jobs.pop_front();
  host_.end_messages();
  return true;
}

}  // namespace rowcast
