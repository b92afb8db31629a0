#pragma once
#include <functional>

#include "../tables/tables.h"

namespace rowcast::sql {

// Makes and widens the tables that shards are merged into, in turns with other daemons. A daemon holds no
// lock on rows while it has its turn or waits for it, so none can wait for another that waits for it.
class MergedTables {
 public:
  // Says what becomes of a transaction that is open when a table has to change.
  enum class OpenWork { kReplay, kCommit };

  // `send` starts the copy's waiting changes on their way.
  MergedTables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, Tables& tables,
               std::function<void()> send);

  // Gives the table room for a shard's fitted definition. Throws TargetLost after it has undone open work.
  std::shared_ptr<const TargetTable> prepare(const Table& shard, TypeOrigin types, OpenWork open_work);
  // Does the work of Tables::plan_widening() for a shard, and throws as prepare() does.
  void widen(const Table& shard, const ValueGuard::Misfit& misfit);
  // Plans and runs steps in this daemon's turn, and throws as prepare() does.
  void change(const TableName& target_name, OpenWork open_work, const std::function<DdlSteps()>& plan);
  // Call it between the rows and their checkpoint. Without transactions, another daemon may have rebuilt a
  // table meanwhile and missed some, and then it throws TargetLost so that they come again.
  void confirm_writes();

 private:
  [[nodiscard]] bool fits(const Table& shape, TypeOrigin types);
  [[nodiscard]] DdlSteps plan_room(const Table& shape, TypeOrigin types);
  [[nodiscard]] DdlSteps plan_alteration(const TargetTable& target, const Table& earlier,
                                         MergeRecord& record);
  void take_turn(const TableName& target_name);
  void end_turn();
  // Throws TargetBusy if another daemon's turn lasts.
  void await_others(const TableName& target_name);
  [[nodiscard]] std::optional<std::string> other_with_turn(const TableName& target_name);
  [[nodiscard]] bool was_retyped(const TableName& target_name);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  Tables& tables_;
  std::function<void()> send_;
  std::string turn_entry_;
  std::map<TableName, std::uint64_t> retypings_;  // The writers were made after so many.
};

}  // namespace rowcast::sql
