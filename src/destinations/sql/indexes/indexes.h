#pragma once
#include <chrono>
#include <map>

#include "../tables/tables.h"
#include "wanted_indexes.h"

namespace rowcast::sql {

// Keeps the indexes and comments of the copy's tables in line with the source's, and leaves those of users
// alone. They are built between transactions, so that one which the target refuses costs no rows.
class Indexes {
 public:
  // All four must outlive it. It takes over the requests that an earlier run has left.
  Indexes(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, Tables& tables);

  // Asks for the table's indexes and comments to be brought to that definition after the next commit.
  void request(const Table& source);
  // Call it before a schema change is followed. It removes what the change outdates or would trip over.
  void prepare_for(const DdlChange& change);
  // Drops the indexes on a column whose type is about to change in the copy alone.
  void prepare_for_widening(const Table& source, const Column& column);

  // Counts the indexes that do not follow the source's, so that of the key and those of users.
  [[nodiscard]] std::size_t count_others(const TableName& target_name);

  // Returns the statements that have to go with the next commit.
  [[nodiscard]] std::vector<TargetStatement> settle();
  [[nodiscard]] bool is_due() const;
  // No transaction may be open.
  void build();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] const Column* copied(const Table& source, const Column& column, const Table& target) const;
  // Drops the indexes but those that the definition gives with the columns that `finder` finds.
  void drop_outdated(const Table& source, const Table& target, const ColumnFinder& finder);
  [[nodiscard]] Comments comments_of(const Table& source, const Table& target) const;
  void build_for(const Table& source);
  void build_on_parents(const Table& source, const Table& target);
  void create(const TableName& table, const WantedIndex& index);
  void attempt(const TableName& table, const std::vector<std::string>& statements);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  Tables& tables_;
  std::unique_ptr<IndexEditor> editor_;
  std::string entry_;
  std::map<TableName, Table> requests_;
  bool has_unsaved_requests_ = false;
  Clock::time_point next_attempt_;
  std::map<TableName, std::map<TableName, Table>>
      early_children_;  // They came before the parent of that name.
};

}  // namespace rowcast::sql
