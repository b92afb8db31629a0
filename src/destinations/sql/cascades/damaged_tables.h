#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// What a cascade that could not be followed has left in a table. The later is the worse.
enum class Damage { kExtraRows, kWrongValues };

// The tables that have to be read from the source again because of cascades. A snapshot under way is never
// broken off for that, since steady cascades would keep it from ending. The metadata table keeps the list.
class DamagedTables {
 public:
  DamagedTables(Copy& copy, const CopyConfig& config);

  // Whether the copy has all of the table's rows with their true values, though perhaps some more.
  [[nodiscard]] bool is_complete(const TableName& table) const;
  [[nodiscard]] bool is_being_read(const TableName& table) const {
    return is_reading_ && table == last_read_;
  }

  void add(const TableName& table, Damage damage);
  // Asks the copy for the snapshots that are due, in the order in which they were added.
  void request();

  // Call this one before the copy starts the snapshot.
  void on_snapshot_start(const Table& source, SnapshotExtent extent);
  void on_snapshot_end(const TableName& table);
  void resume(const std::set<TableName>& being_read);
  void follow(const DdlChange& change);

  // Adds the statement, if any, that must come before the next checkpoint.
  void save(std::vector<TargetStatement>& metadata_writes);

 private:
  struct Entry {
    TableName table;
    Damage damage = Damage::kExtraRows;
    bool is_due = true;  // Otherwise the snapshot that repairs it has started.
    bool is_requested = false;
  };

  Copy& copy_;
  const CopyConfig& config_;
  std::string name_;
  std::vector<Entry> entries_;
  // The end of a snapshot is not stored, since a target without transactions could keep it and lose the
  // checkpoint. After a start, the last one counts as under way if the checkpoint has a job for it.
  TableName last_read_;
  bool is_reading_ = false;
  bool was_complete_ = false;  // That table was, when its snapshot started.
  bool has_changed_ = false;
};

}  // namespace rowcast::sql
