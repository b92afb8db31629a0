#pragma once
#include "../rows/row_writer.h"
#include "kept_table.h"

namespace rowcast::sql {

// The tables of a copy that keep old rows, and the changes that wait for them. The versions in the moments
// that it takes include the table's offset.
class KeptTables final : public SetChanges {
 public:
  KeptTables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata,
             const RowStatements& statements)
      : config_(config), session_(session), metadata_(metadata), statements_(statements) {}

  // The writer borrows this object.
  [[nodiscard]] std::unique_ptr<RowWriter> make_row_writer(const RowWriterSetup& setup);
  void delete_rows(const TargetTable& table, const std::string& condition, Moment moment) override;
  void update_rows(const TargetTable& table, std::span<const Assignment> assignments,
                   const std::string& condition, Moment moment) override;

  // From the start of a snapshot on, each row that is written or found unchanged gets the snapshot's number.
  // If it is of the whole table, its end closes the rows that have another.
  void start_snapshot(const TargetTable& table, SnapshotExtent extent);
  void finish_snapshot(const TargetTable& table, Moment moment);
  // Call it after the target has followed a schema change, with the table's names there.
  void follow(const TableName& from, const TableName& to);
  // Returns the statements of delete_rows(), which may run twice.
  [[nodiscard]] std::vector<std::string> closing(const TargetTable& table, const std::string& condition,
                                                 Moment moment);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Starts the waiting changes on their way.
  void send();
  void discard();

 private:
  struct Entry {
    std::shared_ptr<const TargetTable> table;
    std::optional<KeptTable> versions;  // It is made at its first use.
    std::vector<KeptChange> waiting;
  };

  Entry& entry_for(const TargetTable& table);
  KeptTable& versions_of(Entry& entry);
  // Returns null if an earlier run has got past that moment.
  KeptTable* before_statement(const TargetTable& table, Moment moment);
  void move_rows(KeptTable& versions, std::span<const Assignment> assignments, const std::string& condition,
                 Moment moment);
  void run(const TargetTable& table, std::vector<std::string> statements);
  std::string snapshot_of(const TableName& target_name);
  void set_snapshot(const TableName& target_name, const std::string& snapshot);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  const RowStatements& statements_;
  std::map<TableName, Entry> entries_;  // Writers point to these, so none is ever removed.
  std::vector<Entry*> busy_;
  std::map<TableName, std::string> repairs_;  // A verifier's snapshots must leave the daemon's alone.
  std::size_t bytes_ = 0;
};

}  // namespace rowcast::sql
