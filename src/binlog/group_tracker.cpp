#include "rowcast/binlog/group_tracker.h"

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/binlog/rows_event.h"

namespace rowcast {

using Kind = Step::Kind;

Step GroupTracker::take(const std::string& file, const Event& event) {
  using enum EventType;
  switch (event.header.type) {
    case kGtid:
    case kTaggedGtid:
    case kAnonymousGtid:
    case kMariadbGtid:
      return take_gtid(file, event);
    case kQuery:
    case kCompressedQuery:
    case kExecuteLoadQuery:
      return take_query(file, event);
    case kTableMap:
      return inside(Kind::kTableMap);
    case kRowsQuery:
    case kAnnotateRows:
      return inside(Kind::kRowsQuery);
    case kXid:
      return inside(Kind::kCommit, true);
    case kTransactionPayload:
      return inside(Kind::kPayload);
    case kXaPrepare: {
      XaPrepare prepare = read_xa_prepare(event.body);
      name_ = std::move(prepare.xid);
      return inside(prepare.one_phase ? Kind::kCommit : Kind::kXaPrepare, true);
    }
    case kIncident:
      return standalone(Kind::kIncident, file, event);
    case kFormatDescription:
      take_format(file, event);
      return {};
    case kPreviousGtids:
    case kGtidList:
      if (!position_.gtids) position_.gtids.emplace();
      position_.gtids->add(read_earlier_gtids(event));
      pass(file, event);
      return {};
    // These hold no change, or only serve a statement that follows.
    case kRotate:
    case kStop:
    case kIntVar:
    case kRand:
    case kUserVar:
    case kBeginLoadQuery:
    case kAppendBlock:
    case kDeleteFile:
    case kIgnorable:
    case kTransactionContext:
    case kViewChange:
    case kBinlogCheckpoint:
      pass(file, event);
      return {};
    default:
      if (is_rows_event(event.header.type)) return inside(Kind::kRows);
      if ((event.header.flags & EventHeader::kIgnorable) == 0) return standalone(Kind::kUnknown, file, event);
      pass(file, event);
      return {};
  }
}

void GroupTracker::finish(const std::string& file, const Event& last) {
  state_ = State::kOutside;
  if (position_.at.file != file) position_.file_created = 0;
  position_.at.file = file;
  position_.at.offset = last.end_offset;
  if (group_.gtid && position_.gtids) {
    position_.gtids->add(*group_.gtid);
    position_.by_gtid |= prefers_gtids_;
  }
}

void GroupTracker::restart(Position position) {
  position_ = std::move(position);
  state_ = State::kOutside;
}

void GroupTracker::open(const std::string& file, const Event& event) {
  // A replica that loses its link leaves part of a transaction in its relay log, and fetches it again.
  if (inside_group() && !in_relay_log_)
    throw DecodeError("a transaction begins inside the one at {}", group_.start.text());
  state_ = State::kOneStatement;
  has_no_effect_ = false;
  group_.start.file = file;
  group_.start.offset = event.offset;
  group_.gtid.reset();
  group_.timestamp = event.header.timestamp;
  group_.server_id = event.header.server_id;
  group_.thread_id.reset();
  group_.begin_offset = event.offset;
  group_.commit_time_us = 0;
  group_.effective_time_us = std::int64_t{event.header.timestamp} * 1'000'000;
  group_.prepares_xa = false;
}

Step GroupTracker::take_gtid(const std::string& file, const Event& event) {
  open(file, event);
  if (event.header.type == EventType::kMariadbGtid) {
    const MariadbGroupFlags flags = read_mariadb_gtid(event, group_.gtid.emplace());
    if (!flags.standalone) state_ = State::kTransaction;
    group_.prepares_xa = flags.prepares_xa;
    has_no_effect_ = flags.has_no_effect;
    return {.opens = true};
  }
  const std::uint64_t commit_time = read_commit_time(event);
  if (commit_time != 0) group_.effective_time_us = static_cast<std::int64_t>(commit_time);
  if (event.header.type != EventType::kAnonymousGtid) {
    read_mysql_gtid(event, group_.gtid.emplace());
    group_.commit_time_us = commit_time;
  }
  return {.opens = true};
}

Step GroupTracker::take_query(const std::string& file, const Event& event) {
  query_ = read_query(event, inflated_);
  const bool starts_xa = query_.sql.starts_with("XA START ");
  if (query_.sql == "BEGIN" || starts_xa) {
    // MySQL 5.6 has no GTID event unless GTIDs are on.
    const bool opens =
        !inside_group() || (in_relay_log_ && state_ == State::kTransaction && !server_.mariadb);
    if (opens) open(file, event);
    state_ = State::kTransaction;
    group_.thread_id = query_.thread_id;
    group_.begin_offset = event.offset;
    group_.prepares_xa |= starts_xa;
    return {.opens = opens};
  }
  const Kind kind = classify_query();
  Step step = standalone(kind, file, event);
  step.closes |= kind == Kind::kCommit || kind == Kind::kRollback || kind == Kind::kXaCommit ||
                 kind == Kind::kXaRollback;
  return step;
}

// The server writes these statements itself, so their spelling is fixed.
Kind GroupTracker::classify_query() {
  constexpr std::pair<std::string_view, Kind> kNamed[] = {{"SAVEPOINT ", Kind::kSavepoint},
                                                          {"ROLLBACK TO ", Kind::kRollbackToSavepoint},
                                                          {"XA COMMIT ", Kind::kXaCommit},
                                                          {"XA ROLLBACK ", Kind::kXaRollback},
                                                          {"XA END ", Kind::kNone}};
  if (query_.sql == "COMMIT") return Kind::kCommit;
  if (query_.sql == "ROLLBACK") return Kind::kRollback;
  for (const auto& [prefix, kind] : kNamed) {
    if (!query_.sql.starts_with(prefix)) continue;
    name_ = to_ascii_lower(trim(query_.sql.substr(prefix.size())));
    return kind;
  }
  return has_no_effect_ ? Kind::kNone : Kind::kStatement;
}

Step GroupTracker::inside(Kind kind, bool closes) {
  if (inside_group()) return {.kind = kind, .closes = closes};
  if (!in_relay_log_ || !group_.start.file.empty())
    throw DecodeError("part of a transaction stands outside any");
  if (!std::exchange(began_inside_group_, true)) {
    log::warn(
        "The first relay log begins inside a transaction, which is left out. Give the files before it too, "
        "to see that one.");
  }
  return {};
}

// An event that is a whole group unless a transaction is open.
Step GroupTracker::standalone(Kind kind, const std::string& file, const Event& event) {
  const bool opens = !inside_group();
  if (opens) open(file, event);
  return {.kind = kind, .opens = opens, .closes = state_ == State::kOneStatement};
}

void GroupTracker::take_format(const std::string& file, const Event& event) {
  server_ = read_format_description(event.body).server;
  if (event.offset == Coordinates::kFirstOffset && event.end_offset > event.offset)
    in_relay_log_ = (event.header.flags & EventHeader::kWrittenByReplica) != 0;
  // A relay log holds its source's descriptions too, and its transactions go on in the next file.
  if (in_relay_log_) {
    if (!position_.gtids) position_.gtids.emplace();
    return pass(file, event);
  }
  if (inside_group() && file != group_.start.file) {
    log::warn("The transaction at {} never committed: the server stopped while writing it.",
              group_.start.text());
    state_ = State::kOutside;
  }
  pass(file, event);
  if (file != position_.at.file) return;
  if (position_.file_created != 0 && position_.file_created != event.header.timestamp) {
    throw BinlogRefused(
        "The server's {} is not the file that was being read: its binlog was reset or restored, or this is "
        "another server with the same id. Choose where to go on with `rowcast seek --to`.",
        file);
  }
  position_.file_created = event.header.timestamp;
}

// Only forwards, because a stream by GTID goes back to the start of a file and leaves out what is known.
void GroupTracker::pass(const std::string& file, const Event& event) {
  if (inside_group()) return;
  Coordinates end{file, event.end_offset};
  if (end <= position_.at) return;
  if (file != position_.at.file) position_.file_created = 0;
  position_.at = std::move(end);
}

}  // namespace rowcast
