#pragma once
#include <map>
#include <set>

#include "../migrations/ddl_step.h"
#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast::sql {

// What the shards of a merged table have asked of it so far.
struct MergeRecord {
  struct Origin {
    std::string shard_id;  // This shard was the last to widen the column, or else the first to have it.
    TableName source;
    std::string definition;  // This is how that shard declares it.
    std::string mask;        // This is what mask_digest() gave.

    bool operator==(const Origin&) const = default;
  };

  Table shape;  // It has the columns of all shards, in source types that hold all their values.
  std::map<std::string, Origin> origins;  // They go by the names in `shape`.
  std::set<std::string> client_ids;       // These daemons have written to it.
  std::uint64_t retypings = 0;            // The table may be rebuilt for each.

  bool operator==(const MergeRecord&) const = default;
};

// The metadata table's records of merged tables, which all daemons share.
class MergeRecords {
 public:
  explicit MergeRecords(MetadataTable& metadata) : metadata_(metadata) {}

  // The result is as the target had it at the first call since forget(). It is empty for a new table.
  [[nodiscard]] const MergeRecord& of(const TableName& target_name);
  [[nodiscard]] std::vector<TableName> target_names();
  [[nodiscard]] DdlStep record(const TableName& target_name, const MergeRecord& record);
  // Returns a statement that holds up other writers of the record until the transaction ends. It fails if one
  // has come first.
  [[nodiscard]] TargetStatement lock(const TableName& target_name);
  void forget() { records_.clear(); }

 private:
  MetadataTable& metadata_;
  std::map<TableName, MergeRecord> records_;
};

}  // namespace rowcast::sql
