#pragma once
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/binlog/position.h"
#include "rowcast/row/key_range.h"
#include "rowcast/schema/table.h"

namespace rowcast {

// How much of the transaction after the position is already dealt with.
struct PartialTransaction {
  std::string group;               // Its Group::id().
  std::uint64_t first_offset = 0;  // Rows before this are not wanted: the user asked to start inside it.
  std::uint64_t rows_delivered = 0;
  std::string filter;  // The rules under which those were counted.

  bool operator==(const PartialTransaction&) const = default;
};

// An XA transaction that is prepared, and neither committed nor rolled back.
struct UndecidedXa {
  std::string xid;
  std::string group;  // The Group::id() of its PREPARE; empty if it has no rows to deliver.

  bool operator==(const UndecidedXa&) const = default;
};

// The copying of one table. Keys are lists of SQL literals.
struct SnapshotJob {
  std::uint64_t id = 0;       // No other job in the list has it.
  std::uint64_t request = 0;  // The id of its bootstrap request; 0 in the initial snapshot.
  TableName table;
  std::string where;
  std::optional<std::string> comment;

  bool started = false;  // Its first marker is out.
  std::vector<std::string> key_columns;
  std::string key_order;                       // The order that `range` and `rereads` are valid under.
  KeyRange range;                              // The keys that are still to be read.
  bool scanned = false;                        // The range has no more rows.
  std::set<std::vector<std::string>> rereads;  // Rows of which consumers may have only a part.
  std::uint64_t rows = 0;
  std::uint64_t expected_rows = 0;
  bool only_rereads = false;  // It reads only `rereads`, for a SQL copy, and has no markers.

  bool operator==(const SnapshotJob&) const = default;
};

struct SnapshotProgress {
  std::deque<SnapshotJob> jobs;  // The first is under way.
  // While the initial snapshot lasts: the tables after this one have yet to become jobs.
  std::optional<TableName> initial_after;
  bool initial_has_rows = false;
  // A request that is over, until its record says so.
  std::uint64_t finished_request = 0;
  std::uint64_t finished_rows = 0;
  std::string failure;

  // Puts the job at the end of the list, with an id of its own.
  void add(SnapshotJob job);
  bool operator==(const SnapshotProgress&) const = default;
};

// All that is needed, with the schema history, to go on where delivery ended.
struct Checkpoint {
  Position position;
  std::optional<PartialTransaction> partial;
  std::vector<UndecidedXa> undecided;
  std::optional<Position> oldest_prepare;  // Before every undecided PREPARE that has rows.
  std::uint64_t next_seqno = 0;            // Of the first change after the position.
  SnapshotProgress snapshot;
  bool announces_schema = false;  // Debezium's statements of a first start are still due.
  bool stuck = false;             // The next transaction stopped the daemon.

  std::string history;  // Names the schema history that `schema_id` belongs to.
  std::uint64_t schema_id = 0;
  bool capture_pending = false;         // Tables that the schema lacks have yet to be read from the server.
  bool from_maxwell = false;            // Maxwell's definitions lack detail, so the capture replaces them.
  bool has_unconfirmed_tables = false;  // A definition may be from a CREATE that did nothing.
  int lower_case_table_names = 0;

  std::uint64_t sequence = 0;  // Rises with every save, to tell the later of two copies.
  bool is_moved = false;       // An operator has moved it since the destination saved its copy.
  std::string client_id;
  std::vector<std::uint32_t> scopes;  // Checksums of the options that say which changes go where.
  std::string maxwell_database;       // Where Maxwell's position was taken over from.
  std::string init_position;          // The last one applied.
  std::string resume_token;           // The producer's.

  bool operator==(const Checkpoint&) const = default;
};

// The stored forms, which are JSON. Later releases must read them, so fields may only be added.
std::string serialize(const Checkpoint& checkpoint);
std::string serialize(const Position& position);
// Both throw Error for damage, and for a newer format.
Checkpoint deserialize_checkpoint(std::string_view stored);
Position deserialize_position(std::string_view stored);

}  // namespace rowcast
