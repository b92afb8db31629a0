#include "pipeline.h"

#include "../search/locate.h"
#include "../search/scan.h"
#include "rowcast/base/byte_reader.h"
#include "rowcast/base/log.h"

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

Pipeline::Pipeline(const Setup& setup)
    : config_(setup.config),
      history_(setup.history),
      source_(setup.source),
      range_(setup.dumps.value_or(Range())),
      spool_config_{config_.spill_directory, config_.spool_bytes()},
      reader_(setup.start.position, true),
      schema_(history_, config_.filter, {setup.source, config_.given_schema, setup.dumps.has_value()}),
      tables_(schema_, config_.filter, config_.transforms, setup.producer),
      rows_(tables_, spool_config_, config_.output_row_query),
      statements_(config_, schema_, setup.source, setup.watcher),
      xa_(setup.start, config_.prepared_xa_bytes()),
      emitter_(setup.producer, setup.start.next_seqno, setup.pause, setup.watcher),
      resumed_(setup.start.partial) {
  if (resumed_ && resumed_->rows_delivered > 0 && resumed_->filter != counting_rules(config_)) {
    log::warn("The filter has changed since part of transaction {} was delivered, so that part will repeat.",
              resumed_->group);
    resumed_->rows_delivered = 0;
  }
}

bool Pipeline::take(const EventBatch& batch) {
  return reader_.read(batch, [this](const Step& step, const Event& event) { return visit(step, event); });
}

bool Pipeline::visit(const Step& step, const Event& event) {
  if (step.opens) {
    if (range_.ends_at(tracker().position())) return false;
    open_group();
  }
  const bool wanted = event.offset >= first_offset_;
  switch (step.kind) {
    case Kind::kStatement:
      statements_.take(tracker(), event, wanted, rows_.transaction().notices);
      if (step.closes) commit(rows_.transaction(), tracker().group(), std::nullopt);
      break;
    case Kind::kRollback:
      // It undoes no DDL, such as the DROP that MariaDB logs for a failed CREATE OR REPLACE.
      rows_.transaction().drop_rows();
      [[fallthrough]];
    case Kind::kCommit: {
      if (!wanted) break;
      const bool has_xid = event.header.type == EventType::kXid;
      commit(rows_.transaction(), tracker().group(),
             has_xid ? std::optional(ByteReader(event.body).u64("xid")) : std::nullopt);
      break;
    }
    case Kind::kXaPrepare:
      xa_.prepare(tracker(), rows_.release());
      break;
    case Kind::kXaCommit:
      if (wanted) commit_prepared();
      [[fallthrough]];
    case Kind::kXaRollback:
      xa_.forget(tracker().name());
      break;
    case Kind::kIncident:
    case Kind::kUnknown:
      if (wanted) refuse(step, event);
      break;
    case Kind::kBoundary:
      ++groups_passed_;
      if (!rows_.only_wrote_state() || !rows_.transaction().empty()) ++foreign_groups_passed_;
      rows_.transaction().clear();
      history_.commit(tracker().position());
      if (std::exchange(in_resumed_, false)) resumed_.reset();
      return !range_.ends_at(tracker().position());
    default:
      rows_.take(tracker(), step, event);
  }
  return true;
}

void Pipeline::open_group() {
  schema_.roll_back();  // Of a group that never ended.
  in_resumed_ = resumed_ && resumed_->group == tracker().group().id();
  first_offset_ = in_resumed_ ? resumed_->first_offset : range_.first_wanted_offset(tracker().group());
  rows_.begin(first_offset_);
}

void Pipeline::commit(Transaction& transaction, const Group& group, std::optional<std::uint64_t> xid) {
  if (transaction.empty()) return;
  emitter_.emit(transaction, {group, xid, history_.current_id(), in_resumed_ ? resumed_->rows_delivered : 0});
}

void Pipeline::commit_prepared() {
  const std::string& xid = tracker().name();
  if (source_ != nullptr && xa_.find(xid) == nullptr) {
    log::info("Searching the earlier binlog for the rows of XA COMMIT {}.", xid);
    if (auto found = find_prepare(*source_, xid, tracker().group().start)) {
      xa_.note_prepare(xid, std::move(found->group_id), found->start);
      read_prepared(found->start);
    }
  }
  XaLedger::Prepared* const prepared = xa_.find(xid);
  if (prepared == nullptr || prepared->lacks_rows()) {
    throw Undeliverable(
        "XA COMMIT {} at {} commits rows that cannot be found: the binlog at hand does not have its XA "
        "PREPARE. Restore the file that has it.",
        xid, tracker().group().start.text());
  }
  if (prepared->rows) commit(*prepared->rows, prepared->group, std::nullopt);
}

void Pipeline::refuse(const Step& step, const Event& event) const {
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

void Pipeline::describe(Checkpoint& checkpoint) const {
  checkpoint.position = tracker().position();
  checkpoint.partial = resumed_;
  if (const std::uint64_t rows = emitter_.rows_delivered(); rows > 0) {
    checkpoint.partial = {tracker().group().id(), first_offset_, rows, counting_rules(config_)};
  }
  checkpoint.next_seqno = emitter_.next_seqno();
  xa_.describe(checkpoint);
  checkpoint.schema_id = history_.id;
  checkpoint.capture_pending = history_.capture_pending;
  checkpoint.has_unconfirmed_tables = history_.has_unconfirmed_tables;
}

void Pipeline::restart(Position position) {
  schema_.roll_back();
  reader_.tracker().restart(std::move(position));
}

void Pipeline::recover_prepared() {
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

void Pipeline::read_prepared(const Position& from) {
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
