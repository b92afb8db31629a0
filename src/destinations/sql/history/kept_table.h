#pragma once
#include <random>
#include <set>
#include <unordered_map>

#include "version_store.h"

namespace rowcast::sql {

// A change to one row of a table that keeps old rows.
struct KeptChange {
  enum class Kind { kInsert, kSnapshotRow, kUpdate, kDelete };

  Kind kind;
  Moment moment;
  RowValues before;
  RowValues after;
  bool is_complete = true;  // Together, the two have all the columns that the source gives.
};

// Turns changes into the versions of a table that keeps old rows. It reads the latest versions of many rows
// at once, works out what the changes make of them, and writes the result in bulk.
class KeptTable {
 public:
  // `snapshot` is the number of the table's snapshot that is under way, or 0.
  KeptTable(TargetSession& session, const RowStatements& statements, std::shared_ptr<const TargetTable> table,
            std::int64_t snapshot, std::size_t most_bytes);

  [[nodiscard]] const TargetTable& table() const { return *table_; }
  [[nodiscard]] VersionStore& store() { return store_; }
  [[nodiscard]] std::int64_t snapshot() const { return snapshot_; }
  // A target without transactions may hold the changes up to this version already, from before a crash.
  [[nodiscard]] std::uint64_t last_written();

  // Starts the changes on their way. They are in order, and the call may change them.
  void write(std::span<KeptChange> changes);
  // Does the same for the updates of a statement, which no replay leaves out.
  void write_moves(std::span<KeptChange> changes);
  // Call these when a statement has changed rows, and when a snapshot starts or ends.
  void forget_rows() { census_.reset(); }
  void set_snapshot(std::int64_t number);

 private:
  struct Latest {
    RowVersion version;
    bool has_changed = false;
  };
  // The hashes and numbers of the current rows of a table without a key. During a snapshot, it has those that
  // the snapshot has yet to bring.
  struct Census {
    std::vector<bool> columns;
    std::set<std::pair<std::uint64_t, std::int64_t>> rows;
  };

  void write_in_groups(std::span<KeptChange> changes, std::uint64_t last_written);
  void send();

  [[nodiscard]] std::string identity_of(const RowValues& values, const RowValues& fallback) const;
  void read_keys(std::span<const KeptChange> changes);
  void apply_keyed(KeptChange& change, std::uint64_t last_written);

  void take_census(std::span<const KeptChange> changes);
  [[nodiscard]] std::uint64_t hash_of(const RowValues& values, const RowValues& fallback) const;
  std::vector<std::int64_t> read_candidates(std::span<const KeptChange> changes);
  void apply_keyless(KeptChange& change, std::int64_t candidate);
  Latest* search(const RowValues& values);

  [[nodiscard]] bool has_values(const RowVersion& version, const RowValues& values) const;
  void begin_version(Latest& latest, RowValues values, Moment moment);
  void end_version(Latest& latest, Moment moment);
  void confirm(Latest& latest, Moment moment) const;

  TargetSession& session_;
  std::shared_ptr<const TargetTable> table_;
  VersionStore store_;
  std::vector<std::size_t> key_;
  std::int64_t snapshot_;
  std::size_t most_bytes_;
  std::size_t group_size_;
  std::optional<std::uint64_t> last_written_;
  // These have the rows that were read, by their key or, if the table has none, by their number.
  std::unordered_map<std::string, Latest> by_key_;
  std::map<std::int64_t, Latest> by_number_;
  std::optional<Census> census_;
  std::int64_t next_number_;
};

}  // namespace rowcast::sql
