#pragma once
#include <map>
#include <optional>
#include <string>

#include "ddl_lookahead.h"
#include "rowcast/binlog/group_tracker.h"
#include "rowcast/row/filter.h"

namespace rowcast {

// A point in the stream: an offset in the group that starts at `boundary`.
struct Place {
  Position boundary;
  std::uint64_t offset = 0;
  ServerVersion version;  // Of the server that wrote the binlog there.
  bool in_transaction = false;

  static Place of(const GroupTracker& tracker, const Event& event) {
    return {{.server = tracker.position().server, .at = tracker.group().start},
            event.offset,
            tracker.server(),
            tracker.inside_transaction()};
  }
  [[nodiscard]] Coordinates coordinates() const { return {boundary.at.file, offset}; }
};

enum class Capture { kMissing, kAll };

// Definitions from the server's catalogue, for earlier places in its binlog. One holds at such a place if no
// DDL between there and the end of the binlog changes it. Every call may throw ConnectionLost.
class LiveSchema {
 public:
  struct Lookup {
    std::optional<Table> table;  // The present definition, under the name asked for.
    std::string obstacle;        // Why that may not hold at the place; empty if it does.
  };

  LiveSchema(Source& source, const Filter& filter, Schema& schema)
      : source_(source), filter_(filter), schema_(schema), lookahead_(source, schema) {}

  [[nodiscard]] Lookup find_table(const Place& place, const TableName& name);
  [[nodiscard]] std::optional<Database> find_database(const Place& place, const std::string& name);

  // Follows the DDL from `place` to the end of the binlog. Returns nothing if the way there is damaged.
  [[nodiscard]] std::optional<NameTrace> trace_ahead(const Place& place);
  // Returns the key of a table whose DDL keeps the foreign keys of `live` from holding before `ahead`, if
  // any.
  [[nodiscard]] std::optional<TableName> obstacle_to_details(const Table& live, const NameTrace& ahead) const;

  // The table as all the DDL that the server still has before `place` leaves it; null if that does not make
  // it.
  [[nodiscard]] std::shared_ptr<const Table> replay_table(const Place& place, const TableName& name);

  // Whether the CREATE TABLE IF NOT EXISTS at `place` and the DDL after it lead to the columns that the
  // server has now. If so, it gave the table's columns, whether or not it made it.
  [[nodiscard]] bool confirms_creation(const Place& place, const TableName& name);

  // Puts the definitions that hold at `place` into the schema: all of them, or those that it lacks.
  void capture(const Place& place, Capture which);

  // Fills the empty schema, and returns a position at the end of the binlog where it is exact.
  [[nodiscard]] Coordinates capture_at_end();

 private:
  // Reads ahead to the end of the binlog, and returns that. Empty if the way there is damaged: the stream
  // will stop at the damage by itself, and the rows before it are still due.
  std::optional<Coordinates> look_ahead(const Position& from);
  void play_ahead(const Position& from);
  [[nodiscard]] std::vector<TableName> hold_still(const std::set<TableName>& names);

  Source& source_;
  const Filter& filter_;
  Schema& schema_;
  DdlLookahead lookahead_;
  std::optional<Schema> replayed_;
  Position replayed_until_;
  // What the DDL ahead makes of an empty schema, and for each table in it the group that created it.
  std::optional<Schema> ahead_;
  std::map<TableName, Coordinates> created_at_;
  Position ahead_until_;
};

}  // namespace rowcast
