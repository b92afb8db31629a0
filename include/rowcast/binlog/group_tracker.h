#pragma once
#include <optional>
#include <string>

#include "rowcast/binlog/control_events.h"
#include "rowcast/binlog/event.h"
#include "rowcast/binlog/position.h"

namespace rowcast {

// The events that the server wrote as one: a transaction, a DDL statement, or one phase of an XA transaction.
struct Group {
  Coordinates start;
  std::optional<Gtid> gtid;
  std::uint32_t timestamp = 0;
  std::uint32_t server_id = 0;
  std::optional<std::uint32_t> thread_id;
  std::uint64_t begin_offset = 0;
  std::uint64_t commit_time_us = 0;  // At the original source; 0 where the binlog does not say.
  // This is the best time that the binlog has for its commit, even without a GTID or to the second only.
  std::int64_t effective_time_us = 0;
  bool prepares_xa = false;

  // Every reading of the binlog gives a group this id. Where it is a GTID, so does every server.
  [[nodiscard]] std::string id() const { return gtid ? gtid->text() : start.text(); }
};

// What one event means for the group that it is in.
struct Step {
  enum class Kind : std::uint8_t {
    kNone,
    kTableMap,
    kRows,
    kRowsQuery,
    kStatement,  // In GroupTracker::query().
    kSavepoint,  // These two and the three of XA come with GroupTracker::name().
    kRollbackToSavepoint,
    kCommit,
    kRollback,
    kXaPrepare,
    kXaCommit,
    kXaRollback,
    kPayload,  // A whole compressed transaction: take its events, or finish() to pass over it.
    kIncident,
    kUnknown,
    kBoundary,  // Not an event: the position has just moved past a group.
  };
  Kind kind = Kind::kNone;
  bool opens = false;
  bool closes = false;  // Call finish() once the group has been dealt with.
};

// Finds the boundaries of groups, and keeps the position of the last one.
class GroupTracker {
 public:
  explicit GroupTracker(Position start) : position_(std::move(start)) {}

  // Throws DecodeError, or BinlogRefused if the position's file has been replaced by another of its name.
  Step take(const std::string& file, const Event& event);
  // Moves the position past the group that `last` closed.
  void finish(const std::string& file, const Event& last);

  // Drops the open group, for a stream that starts again at `position`.
  void restart(Position position);
  // From the next transaction that has a GTID on, the position is one to resume by GTID.
  void prefer_gtids() { prefers_gtids_ = true; }

  [[nodiscard]] const Position& position() const { return position_; }
  [[nodiscard]] bool inside_group() const { return state_ != State::kOutside; }
  [[nodiscard]] bool inside_transaction() const { return state_ == State::kTransaction; }
  [[nodiscard]] bool in_relay_log() const { return in_relay_log_; }
  [[nodiscard]] const Group& group() const { return group_; }
  [[nodiscard]] ServerVersion server() const { return server_; }

  // Of the last event taken, and valid as long as it is.
  [[nodiscard]] const QueryEvent& query() const { return query_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  enum class State : std::uint8_t { kOutside, kOneStatement, kTransaction };

  void open(const std::string& file, const Event& event);
  Step take_gtid(const std::string& file, const Event& event);
  Step take_query(const std::string& file, const Event& event);
  Step::Kind classify_query();
  Step inside(Step::Kind kind, bool closes = false);
  Step standalone(Step::Kind kind, const std::string& file, const Event& event);
  void take_format(const std::string& file, const Event& event);
  void pass(const std::string& file, const Event& event);

  Position position_;
  State state_ = State::kOutside;
  Group group_;
  ServerVersion server_;
  bool prefers_gtids_ = false;
  bool has_no_effect_ = false;
  bool in_relay_log_ = false;
  bool began_inside_group_ = false;
  QueryEvent query_;
  Buffer inflated_;
  std::string name_;
};

}  // namespace rowcast
