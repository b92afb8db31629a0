#pragma once
#include "ddl_journal.h"
#include "row_versions.h"
#include "type_chooser.h"
#include "value_guard.h"

namespace rowcast::sql {

// The target's tables: which there are, whose they are, and how they follow the source's definitions.
class Tables {
 public:
  Tables(const CopyConfig& config, TargetSession& session, MetadataTable& metadata, RowVersions& versions)
      : config_(config),
        session_(session),
        metadata_(metadata),
        versions_(versions),
        chooser_(config, session),
        journal_(session, metadata, config) {}

  // Returns where the table is, or would go. It may take the place that it has under the name `former`.
  [[nodiscard]] TableName name_of(const TableName& source, const TableName& former = {});
  [[nodiscard]] std::shared_ptr<const TargetTable> find(const TableName& source);
  // Makes the table, or adds the columns that it lacks.
  [[nodiscard]] std::shared_ptr<const TargetTable> prepare(const Table& source, TypeOrigin types);
  // Gives the change's columns their types in the copy.
  [[nodiscard]] DdlChange typed(const DdlChange& change);
  // Gives a column the type that holds all values. Throws TargetRefused if its present type was asked for.
  void widen(const Table& source, const ValueGuard::Misfit& misfit);
  // A table that is yet to be made is native.
  [[nodiscard]] TableStyle style_of(const TableName& source);
  // It gives the statements that close all rows of a table that keeps old ones.
  using Closing = std::function<std::vector<std::string>(const TargetTable& target)>;
  // `change` is what typed() gave.
  void follow(const DdlChange& change, std::string_view sql, const std::string& id, Closing closing);

  // Call it after a rollback, which may have undone DDL.
  void forget() {
    known_.clear();
    metadata_.forget_table_owners();
    ++generation_;
  }

  // This number changes whenever a definition may have changed.
  [[nodiscard]] std::uint64_t generation() const { return generation_; }
  [[nodiscard]] const TypeChooser& chooser() const { return chooser_; }
  [[nodiscard]] DdlJournal& journal() { return journal_; }

 private:
  // The metadata table's record of the source table that a table of the target copies.
  struct Owner {
    std::string source;  // It is empty if rowcast has not written to it.
    bool is_made = false;
    bool is_dropped = false;
    std::string hashing;  // This is what hashing_of() gave for its key.
    TableStyle style = TableStyle::kPlain;
  };
  // Says what happens to a table of that name whose source table still exists.
  enum class IfLive { kKeep, kReplace };
  using DdlSteps = std::vector<DdlStep>;

  [[nodiscard]] std::string entry_of(const TableName& target_name) const;
  Owner owner_of(const TableName& target_name);
  Owner owner_in_any_case(const TableName& target_name);
  DdlStep record(const TableName& target_name, const Owner& owner);
  void refuse_clash(const TableName& source, const TableName& target_name);
  void refuse_other_hashing(const TableName& source, const Table& target);
  void add_columns(const Table& shape, const TargetTable& target);

  void plan_create(const Table& source, IfLive if_live, DdlSteps& steps);
  void plan_drop(const TableName& source, DdlSteps& steps);
  void plan_closing(const TargetTable& target, DdlSteps& steps);
  bool plan_vacate(const TableName& source, IfLive if_live, DdlSteps& steps);
  void plan_rename(const DdlChange& change, DdlSteps& steps);
  void follow_alter(const DdlChange& change, std::string_view sql, const std::string& id);
  void request_resnapshot(const TableName& source);
  void run(const std::string& id, DdlSteps steps);

  const CopyConfig& config_;
  TargetSession& session_;
  MetadataTable& metadata_;
  RowVersions& versions_;
  TypeChooser chooser_;
  DdlJournal journal_;
  Closing closing_;
  std::map<TableName, std::shared_ptr<const TargetTable>> known_;
  std::uint64_t generation_ = 1;
};

}  // namespace rowcast::sql
