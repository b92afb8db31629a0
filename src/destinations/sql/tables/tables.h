#pragma once
#include "../merges/merge_records.h"
#include "../migrations/alteration.h"
#include "../migrations/ddl_journal.h"
#include "../migrations/refill_records.h"
#include "../rows/row_versions.h"
#include "../rows/value_guard.h"
#include "table_owners.h"

namespace rowcast::sql {

// The target's tables: which there are, whose they are, and where a source table's rows go.
class Tables {
 public:
  // Says what happens to a table of that name whose source table still exists.
  enum class IfLive { kKeep, kReplace };

  Tables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, RowVersions& versions)
      : config_(config),
        session_(session),
        metadata_(metadata),
        versions_(versions),
        chooser_(config, session),
        journal_(session, metadata, config),
        owners_(session.kind(), metadata),
        refills_(config, metadata),
        merges_(metadata),
        editor_(session.idle().make_table_editor()) {}

  // These return null if there is no such table. find() gives the one that takes a source table's rows, which
  // is a staging table during a refill, and live() gives the one that readers see.
  [[nodiscard]] std::shared_ptr<const TargetTable> find(const TableName& source);
  [[nodiscard]] std::shared_ptr<const TargetTable> live(const TableName& source);
  [[nodiscard]] std::shared_ptr<const TargetTable> describe(const TableName& target_name);
  [[nodiscard]] bool is_staged(const TableName& source);
  // Returns where the table is, or would go. It may take the place that it has under the name `former`.
  [[nodiscard]] TableName name_of(const TableName& source, const TableName& former = {});
  // Whether the target takes the two names for one table.
  [[nodiscard]] bool is_same(const TableName& a, const TableName& b);

  // Makes the table, or adds the columns that it lacks.
  [[nodiscard]] std::shared_ptr<const TargetTable> prepare(const Table& source, TypeOrigin types);
  // These give the change's columns their types in the copy: in find()'s table, and in live()'s.
  [[nodiscard]] DdlChange typed(const DdlChange& change);
  [[nodiscard]] DdlChange typed_as_live(const DdlChange& change);
  // Gives a column the type that holds all values. Throws TargetRefused if its present type was asked for.
  [[nodiscard]] DdlSteps plan_widening(const Table& source, const ValueGuard::Misfit& misfit);
  // A table that is yet to be made is native.
  [[nodiscard]] TableStyle style_of(const TableName& source);

  void refuse_clash(const TableName& source, const TableName& target_name);
  void refuse_other_hashing(const TableName& source, const Table& target);
  void plan_create(const Table& source, IfLive if_live, DdlSteps& steps);
  // Returns whether the name will be free.
  bool plan_vacate(const TableName& source, IfLive if_live, DdlSteps& steps);
  // Returns a free name for the copy of a table that the source no longer has, and tells the user.
  [[nodiscard]] TableName name_aside(const TableName& source);
  // Returns the names that it has given so far.
  [[nodiscard]] std::vector<TableName> names_aside(const TableName& source);
  void plan_rename(const TableName& from, const TableName& to, DdlSteps& steps);
  void plan_drop(const TableName& target_name, DdlSteps& steps);
  // Call it for a table that gets rows whose versions are not the writer's.
  void plan_new_versions(const TableName& target_name, DdlSteps& steps);
  // `id` is that of Copy::follow(), or empty for steps that a replay does not skip.
  void run(const std::string& id, DdlSteps steps);

  // Call it after a rollback, which may have undone DDL.
  void forget() {
    forget_definitions();
    refills_.forget();
    metadata_.forget_table_owners();
  }
  void forget_definitions() {
    known_.clear();
    shards_.clear();
    merges_.forget();
    ++generation_;
  }

  // This number changes whenever a definition may have changed.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] const TypeChooser& chooser() const { return chooser_; }
  [[nodiscard]] DdlJournal& journal() { return journal_; }
  [[nodiscard]] TableOwners& owners() { return owners_; }
  [[nodiscard]] RefillRecords& refills() { return refills_; }
  [[nodiscard]] MergeRecords& merges() { return merges_; }
  // It waits for the running statements.
  [[nodiscard]] PlanningTools tools() { return {session_.idle(), *editor_, config_}; }

 private:
  [[nodiscard]] const TableNames& names() const { return config_.transforms.names(); }
  void add_columns(const Table& shape, const TargetTable& target);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  RowVersions& versions_;
  TypeChooser chooser_;
  DdlJournal journal_;
  TableOwners owners_;
  RefillRecords refills_;
  MergeRecords merges_;
  std::unique_ptr<TableEditor> editor_;
  std::map<TableName, std::shared_ptr<const TargetTable>> known_;
  std::map<TableName, std::shared_ptr<const TargetTable>> shards_;  // These go by the source's names.
  std::uint64_t generation_ = 1;
};

}  // namespace rowcast::sql
