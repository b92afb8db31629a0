#include "replicator.h"

#include "rowcast/base/byte_reader.h"
#include "rowcast/base/log.h"
#include "search/locate.h"
#include "search/scan.h"

namespace rowcast {

using Kind = Step::Kind;

namespace {

// What decides which of a transaction's rows are counted. A count from a release whose column rules matched
// other rows must not be trusted, so such rules come with the version of their meaning.
std::string counting_rules(const PipelineConfig& config) {
  return config.transforms.hides_anything() || config.filter.has_column_rules()
             ? config.filter_text + "\ncolumn rules 2"
             : config.filter_text;
}

}  // namespace

Replicator::Replicator(const Setup& setup)
    : config_(setup.config),
      counting_rules_(counting_rules(config_)),
      history_(setup.history),
      source_(setup.source),
      range_(setup.dumps.value_or(Range())),
      spool_config_{config_.spill_directory, config_.spool_bytes()},
      reader_(setup.start.position, GroupReader::Payloads::kOpened),
      schema_(history_, config_.filter,
              {setup.source, config_.given_schema, setup.dumps.has_value(),
               config_.output_ddl == DdlAudience::kCopy}),
      tables_(schema_, config_),
      rows_(tables_, spool_config_, config_.output_row_query),
      statement_handler_(config_, schema_, setup.source),
      xa_(setup.start, config_.prepared_xa_bytes()),
      cutter_(setup.start.next_seqno, setup.metrics),
      resumed_(setup.start.partial) {
  if (resumed_ && resumed_->rows_delivered > 0 && resumed_->filter != counting_rules_) {
    log::warn("The filter has changed since part of transaction {} was delivered, so that part will repeat.",
              resumed_->group);
    resumed_->rows_delivered = 0;
  }
}

Replicator::Pause Replicator::fill(TrackedChunk& chunk, std::size_t full_bytes) {
  try {
    for (;;) {
      if (due_commit_ && !cut(chunk, full_bytes)) return Pause::kChunkFull;
      if (!reader_.next()) return Pause::kBatchRead;
      if (const auto pause = take(reader_.step(), reader_.event(), chunk.resume_points)) return *pause;
      // Between a transaction's last row and its boundary, no checkpoint would be true.
      if (reader_.step().kind == Kind::kBoundary && chunk.changes.bytes() >= full_bytes)
        return Pause::kChunkFull;
    }
  } catch (const DecodeError& damage) {
    throw reader_.located(damage);
  }
}

std::optional<Replicator::Pause> Replicator::take(const Step& step, const Event& event,
                                                  ResumePoints& points) {
  if (step.opens) {
    if (range_.ends_at(position())) return Pause::kRangeEnded;
    open_group();
  }
  const bool wanted = event.offset >= first_offset_;
  Transaction& transaction = rows_.transaction();
  switch (step.kind) {
    case Kind::kStatement: {
      auto statement =
          statement_handler_.take(tracker(), event, wanted ? &transaction.statement_changes : nullptr);
      if (statement) statements_.push_back(std::move(*statement));
      return step.closes ? commit({&transaction, &tracker().group()}) : std::nullopt;
    }
    case Kind::kRollback:
      // It undoes no DDL, such as the DROP that MariaDB logs for a failed CREATE OR REPLACE.
      transaction.drop_rows();
      [[fallthrough]];
    case Kind::kCommit: {
      if (!wanted) transaction.clear();
      const bool has_xid = wanted && event.header.type == EventType::kXid;
      return commit({&transaction, &tracker().group(),
                     has_xid ? std::optional(ByteReader(event.body).u64("xid")) : std::nullopt});
    }
    case Kind::kXaPrepare:
      xa_.prepare(tracker(), rows_.release());
      needs_base_ = true;
      return std::nullopt;
    case Kind::kXaCommit:
    case Kind::kXaRollback:
      decided_xid_ = tracker().name();
      return wanted && step.kind == Kind::kXaCommit ? commit_prepared() : std::nullopt;
    case Kind::kIncident:
    case Kind::kUnknown:
      if (wanted) refuse(step, event);
      return std::nullopt;
    case Kind::kBoundary:
      return close_group(points);
    default:
      rows_.take(tracker(), step, event);
      return std::nullopt;
  }
}

void Replicator::open_group() {
  schema_.roll_back();  // The group before may never have ended.
  statements_.clear();
  decided_xid_.reset();
  has_changes_ = false;
  in_resumed_ = resumed_ && resumed_->group == tracker().group().id();
  first_offset_ = in_resumed_ ? resumed_->first_offset : range_.first_wanted_offset(tracker().group());
  rows_.begin(first_offset_);
}

std::optional<Replicator::Pause> Replicator::close_group(ResumePoints& points) {
  ++groups_passed_;
  if (!rows_.only_wrote_state() || !rows_.transaction().empty()) ++foreign_groups_passed_;
  if (!has_changes_) points.add_empty(tracker().group().gtid);
  needs_base_ |= decided_xid_ || in_resumed_ || history_.schema.has_edits();
  if (decided_xid_) xa_.forget(*decided_xid_);
  rows_.transaction().clear();
  history_.commit(position());
  if (std::exchange(in_resumed_, false)) resumed_.reset();
  if (range_.ends_at(position())) return Pause::kRangeEnded;
  return statements_.empty() ? std::nullopt : std::optional(Pause::kAfterStatements);
}

std::optional<Replicator::Pause> Replicator::commit(const DueCommit& due) {
  has_changes_ = !due.transaction->empty();
  if (has_changes_) due_commit_ = due;
  if (!due.transaction->statement_changes.empty()) return Pause::kBeforeDdl;
  return statements_.empty() ? std::nullopt : std::optional(Pause::kBeforeStatements);
}

// Returns true once all of the due transaction is in chunks.
bool Replicator::cut(TrackedChunk& chunk, std::size_t full_bytes) {
  add_resume_point(chunk.resume_points);
  if (!cutter_.is_under_way()) {
    cutter_.begin(*due_commit_->transaction, {.rows_group = due_commit_->rows_group,
                                              .commit_group = &tracker().group(),
                                              .xid = due_commit_->xid,
                                              .schema_id = history_.current_id(),
                                              .rows_delivered = in_resumed_ ? resumed_->rows_delivered : 0});
  }
  if (!cutter_.cut(chunk.changes, full_bytes)) return false;
  due_commit_.reset();
  return true;
}

void Replicator::add_resume_point(ResumePoints& points) {
  const Group& group = tracker().group();
  const StreamProgress* const base = points.last_base();
  if (std::exchange(needs_base_, false) || base == nullptr || base->position.by_gtid != position().by_gtid ||
      base->position.at.file != group.start.file) {
    points.add_base(progress_before_group(), group, counting_rules_);
  }
  const std::uint64_t first_seqno = cutter_.next_seqno();
  points.add({.start_offset = group.start.offset,
              .end_offset = reader_.event().end_offset,
              .first_seqno = first_seqno,
              .first_row_seqno = first_seqno + due_commit_->transaction->statement_changes.size()},
             group.gtid);
}

std::optional<Replicator::Pause> Replicator::commit_prepared() {
  const std::string& xid = tracker().name();
  if (source_ != nullptr && xa_.find(xid) == nullptr) {
    log::info("Searching the earlier binlog for the rows of XA COMMIT {}.", xid);
    if (auto found = find_prepare(*source_, xid, tracker().group().start)) {
      xa_.note_prepare(xid, std::move(found->group_id), found->start);
      read_prepared(found->start);
      needs_base_ = true;
    }
  }
  PreparedXa::Prepared* const prepared = xa_.find(xid);
  if (prepared == nullptr || prepared->lacks_rows()) {
    throw Undeliverable(
        "XA COMMIT {} at {} commits rows that cannot be found: the binlog at hand does not have its XA "
        "PREPARE. Restore the file that has it.",
        xid, tracker().group().start.text());
  }
  return prepared->rows ? commit({&*prepared->rows, &prepared->group}) : std::nullopt;
}

void Replicator::refuse(const Step& step, const Event& event) const {
  const std::string where = Coordinates{tracker().group().start.file, event.offset}.text();
  if (step.kind == Kind::kIncident) {
    throw Undeliverable(
        "The server logged an incident at {}, so changes are missing from its binlog: \"{}\". Bring the "
        "consumers up to date by other means.",
        where, Charset::utf8mb4().to_utf8(read_incident_message(event.body)));
  }
  if (event.header.type == EventType::kPartialRowData) {
    throw Undeliverable(
        "The event at {} is a PARTIAL_ROW_DATA, a piece of a row above binlog_row_event_fragment_threshold, "
        "which rowcast cannot read. Keep that setting at its default of 1 GB, and rows below that size.",
        where);
  }
  throw Undeliverable("The event at {} has the unknown type {}, and may hold changes. Upgrade rowcast.",
                      where, static_cast<int>(event.header.type));
}

StreamProgress Replicator::progress_before_group() const {
  return {.position = position(),
          .partial = resumed_,
          .undecided = xa_.undecided(),
          .oldest_prepare = xa_.oldest_prepare(),
          .next_seqno = cutter_.next_seqno(),
          .schema_id = history_.id,
          .capture_pending = history_.capture_pending,
          .has_unconfirmed_tables = history_.has_unconfirmed_tables};
}

StreamProgress Replicator::progress(std::uint64_t rows_held) const {
  StreamProgress progress = progress_before_group();
  if (const std::uint64_t rows = cutter_.rows_delivered(rows_held); rows > 0)
    progress.partial = {tracker().group().id(), first_offset_, rows, counting_rules_};
  return progress;
}

void Replicator::restart(Position position) {
  due_commit_.reset();
  needs_base_ = true;
  schema_.roll_back();
  reader_.tracker().restart(std::move(position));
}

void Replicator::capture_schema(Capture capture) {
  schema_.capture(position(), capture);
  history_.commit(position());
}

void Replicator::learn_details() {
  schema_.learn_details({position(), position().at.offset});
  history_.commit(position());
}

void Replicator::recover_prepared() {
  const auto from = xa_.start_of_lacking();
  if (!from || !source_->can_read(*from)) return;
  try {
    read_prepared(source_->adopt(*from));
  } catch (const ConnectionLost&) {
    throw;
  } catch (const Error& failure) {
    // They may yet be rolled back, so only their commit stops the stream.
    log::warn("Cannot read the rows of prepared XA transactions again: {}", failure.what());
  }
  history_.commit(tracker().position());
}

void Replicator::read_prepared(const Position& from) {
  bool lacking = false;
  Scan{.from = from, .until = source_->end(), .opens_payloads = true}.run(
      *source_, [&](const GroupTracker& earlier, const Step& step, const Event& event) {
        if (step.opens) {
          lacking = xa_.lacks_rows_of(earlier.group());
          rows_.begin(0);
        }
        if (lacking) rows_.take(earlier, step, event);
        if (!lacking || step.kind != Kind::kXaPrepare) return true;
        xa_.prepare(earlier, rows_.release());
        return xa_.start_of_lacking().has_value();
      });
}

}  // namespace rowcast
