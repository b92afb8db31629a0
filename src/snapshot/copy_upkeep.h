#pragma once
#include <map>
#include <set>

#include "rowcast/chunk/per_table.h"
#include "rowcast/delivery/copy_inventory.h"
#include "rowcast/mysql/source.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/checkpoint.h"
#include "rowcast/transform/copy_filter.h"

namespace rowcast {

// Adds snapshot jobs for what a copy needs and the stream does not carry: the rows that a partial image may
// have brought into a column rule, and the tables that change under the name of another, through MERGE.
class CopyUpkeep {
 public:
  CopyUpkeep(const PipelineConfig& config, const Schema& schema, const Source& source, CopyInventory& copy,
             SnapshotProgress& progress)
      : config_(config), schema_(schema), source_(source), copy_(copy), progress_(progress) {}

  [[nodiscard]] CopyInventory& copy() const { return copy_; }

  // These must not wait for the source, since the stream has passed what they are told of.
  void observe(const RowRun& run);
  void observe(const Statement& statement);
  void note_write(const TableName& table);

  // Asks the source about MERGE tables, if one may have changed. Throws ConnectionLost.
  void learn_merge_tables();
  // Call it when the schema has got tables by other means than a statement.
  void forget_merge_tables() { knows_merge_tables_ = false; }
  // Copies the whole table after the jobs that there are, unless it waits for that already.
  void refill(const TableName& table);

 private:
  void reread(const RowMap& row);
  [[nodiscard]] bool is_merge_table(const TableName& name) const;
  void learn_members(const TableName& merge_table);

  const PipelineConfig& config_;
  const Schema& schema_;
  const Source& source_;
  CopyInventory& copy_;
  SnapshotProgress& progress_;
  PerTable<CopyFilter> filters_;
  // For a table's key in the schema, the tables whose rows change when it is written.
  std::map<TableName, std::set<TableName>> sharing_rows_;
  bool knows_merge_tables_ = false;
  std::set<TableName> unlearnt_;  // These MERGE tables have been made or altered since.
};

}  // namespace rowcast
