#pragma once
#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "hash_log.h"
#include "keyless_rows.h"
#include "row_census.h"
#include "rowcast/destinations/sql/copy.h"
#include "rowcast/input/parser.h"

namespace rowcast {

// Keeps rows from coming twice into tables that have no key to see to that. It knows a producer's repeat by
// the change's identity. A snapshot's row is matched, one for one, with an equal row that the table has from
// elsewhere, so true duplicates stay, and so do the rows that a partial snapshot leaves out.
// All that it knows commits with the rows.
class KeylessTables {
 public:
  KeylessTables(sql::Copy& copy, const sql::CopyConfig& config)
      : copy_(copy), config_(config), rows_(copy, config) {}

  struct Admitted {
    RowMap row;
    std::uint64_t times = 1;  // All but the first are inserts of its new row.
  };

  // Returns what to write for the row, if anything, from that stored version on. The row counts as written
  // from now on, and the result is valid until the next call.
  [[nodiscard]] std::optional<Admitted> admit(const ParsedChange& change, std::string_view stream,
                                              std::uint64_t version);
  void start_snapshot(const TableName& name);
  void end_snapshot(const TableName& name);
  // Ends the snapshots of the formats that do not mark a snapshot's end.
  void end_unmarked_snapshots();
  // Once a table is emptied, a change that comes again is no longer a repeat.
  void on_emptied(const TableName& name);
  // This is for an emptying that is certainly no repeat, after which earlier changes still count as repeats.
  void forget_rows(const TableName& name);
  // Call it when a cascade has changed rows of the table.
  void on_cascade(const TableName& name);
  // Returns whether a change is not among the stream's last ones, and adds it to them.
  bool is_new(std::string_view stream, const TableName& name, std::uint64_t identity);
  // A DDL message has described the table, so none of its columns has come unannounced.
  void on_altered(const TableName& name);
  // Call it when another instance has applied the stream meanwhile.
  void forget_stream(const std::string& stream) { windows_.erase(stream); }
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  // The identities of a stream's last changes.
  struct Window {
    HashLog log;
    std::deque<std::uint64_t> in_order;
    std::unordered_set<std::uint64_t> all;
  };
  struct State {
    HashLog log;  // It records the changes to `unmatched`.
    std::uint64_t times_emptied = 0;
    // The target's columns after these came without DDL. Older rows have NULL there, whatever the source has.
    std::size_t first_columns = 0;
    KeylessRows::Columns compared;                               // The snapshot compares these.
    bool is_marked = false;                                      // A message has started the snapshot.
    std::uint64_t snapshot_rows = 0;                             // It is 0 outside a snapshot.
    std::int64_t snapshot_time = 0;                              // This is its last row's time.
    std::unordered_map<std::uint64_t, std::uint64_t> unmatched;  // How many rows have each hash.
    bool has_changed = false;
    bool has_cascade = false;         // One has changed the table since the last commit.
    std::optional<RowCensus> census;  // Only an append-only log has one.

    void add(std::uint64_t row);
    bool take(std::uint64_t row);
    void end_snapshot();
  };

  [[nodiscard]] std::string entry_of(const TableName& name) const;
  State& state_of(const TableName& name);
  std::optional<RowMap> admit_snapshot_row(const ParsedChange& change, std::string_view stream,
                                           std::uint64_t version, State& state);
  std::optional<RowMap> admit_change(const ParsedChange& change, std::string_view stream, State& state);
  bool has_row(const Plan& plan, std::span<const Cell> image, State& state);
  std::span<const Cell> as_in_copy(const Plan& plan, std::span<const Cell> image, State& state);

  sql::Copy& copy_;
  const sql::CopyConfig& config_;
  KeylessRows rows_;
  std::map<std::string, Window, std::less<>> windows_;
  std::map<TableName, State> states_;
};

}  // namespace rowcast
