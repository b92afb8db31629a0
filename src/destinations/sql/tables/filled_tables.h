#pragma once
#include <map>
#include <set>

#include "rowcast/delivery/copy_inventory.h"
#include "tables.h"

namespace rowcast::sql {

// Knows which tables a daemon has given to the copy in full, and has followed ever since. The record of each
// is an entry of the metadata table, and commits with the rows.
class FilledTables {
 public:
  FilledTables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, Tables& tables)
      : config_(config),
        session_(session),
        metadata_(metadata),
        tables_(tables),
        prefix_("filled:" + config.client_id + ':') {}

  // Reads the records, and removes those that no longer hold. Until then, nothing is recorded.
  void start(const std::string& stored_checkpoint);
  [[nodiscard]] bool is_filled(const TableName& source) const;
  // Removes the record if the copy lacks the table or a column, and then returns false. Call it before either
  // is made, with no statement waiting that would create it.
  bool confirm(const Table& source);
  // These two do the work of CopyInventory's.
  [[nodiscard]] CopyInventory::Filling filling_of(const Table& source);
  [[nodiscard]] bool confirm_by_count(const TableName& source, std::uint64_t source_rows);

  void start_snapshot(const Table& source);
  void finish_snapshot(const TableName& source);
  // Returns false if the change leaves a table in the copy that lacks rows, or has some that it should not.
  bool follow(const DdlChange& change);

  // Removes the records of the tables that have been dropped in the copy, and returns their names.
  std::vector<TableName> forget_dropped();
  // Whether a table that has a committed record is gone from the copy. It needs no start().
  [[nodiscard]] bool has_lost_table();
  // Returns the tables that have a committed record. It needs no start().
  [[nodiscard]] std::vector<TableName> recorded_tables();
  // Adds the statements that store what has changed.
  void save(std::vector<TargetStatement>& statements);

 private:
  enum class Stage { kFilling, kFilled, kAdopted };

  [[nodiscard]] std::string rules_of(const TableName& source) const;
  [[nodiscard]] std::string record_of(Stage stage, const TableName& source) const;
  void load();
  void adopt(const std::string& stored_checkpoint);
  [[nodiscard]] std::vector<TableName> find_dropped();
  void set(const TableName& source, std::string record);
  void erase_at_once(const TableName& source);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  Tables& tables_;
  std::string prefix_;
  bool has_started_ = false;
  std::map<TableName, std::string> records_;
  std::set<TableName> unsaved_;
};

}  // namespace rowcast::sql
