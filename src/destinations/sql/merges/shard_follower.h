#pragma once
#include "../migrations/refiller.h"
#include "merged_tables.h"

namespace rowcast::sql {

// Follows a shard's schema change in its rows of the merged table. The table itself only ever gains room.
class ShardFollower {
 public:
  ShardFollower(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, Tables& tables,
                MergedTables& merged, Refiller& refiller, SetChanges& rows, Moment moment)
      : config_(config),
        session_(session),
        metadata_(metadata),
        tables_(tables),
        merged_(merged),
        refiller_(refiller),
        rows_(rows),
        moment_(moment) {}

  // The change's definitions have been fitted to the target. Returns what is left of it for other tables.
  [[nodiscard]] std::optional<DdlChange> follow(DdlChange change);

 private:
  [[nodiscard]] bool is_shard(const TableName& source) const;
  std::shared_ptr<const TargetTable> prepare(const Table& shard);
  void create(const DdlChange& change);
  void drop(const TableName& shard);
  void arrive(const DdlChange& change);
  void alter(const DdlChange& change);
  // Returns false if only the source can tell the values of that column of `after`.
  bool follow_column(const DdlChange& change, std::size_t index, const TargetTable& target);
  void clear_absent_columns(const Table& shard, const TargetTable& target);
  void delete_rows(const TableName& shard);
  void end_sweep(const TableName& shard);
  [[nodiscard]] const Column* copied(const Table& shard, const Column& column,
                                     const TargetTable& target) const;
  [[nodiscard]] std::string dropped_entry(const TableName& shard) const;

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  Tables& tables_;
  MergedTables& merged_;
  Refiller& refiller_;
  SetChanges& rows_;
  Moment moment_;
};

}  // namespace rowcast::sql
