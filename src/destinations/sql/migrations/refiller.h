#pragma once
#include "../indexes/indexes.h"
#include "../tables/tables.h"
#include "rowcast/destinations/sql/set_changes.h"

namespace rowcast::sql {

// Gives a table all its rows again, and never shows it to readers with fewer than the source had.
//
// After a schema change that only the source's rows can tell, the live table stays as it was. The stream and
// a snapshot fill a staging table, and at the snapshot's end one switch alters the live table and merges the
// differences into it. A table that is only read again, and has a key, is written as usual and then swept.
// A table that keeps old rows needs neither, since its writer marks them.
//
// All definitions that it takes have been fitted to the target.
class Refiller {
 public:
  Refiller(const CopyConfig& config, TargetSession& session, Tables& tables, Indexes& indexes)
      : config_(config), session_(session), tables_(tables), indexes_(indexes) {}

  // Whether readers have anything to lose by a change to the table itself, and a staging table can serve.
  [[nodiscard]] bool can_stage(const TargetTable& live);
  // Starts the table's staging afresh. `present` is the source's definition, or null if that is unknown.
  void plan_staging(const TableName& source, const Lineage& lineage, const Table* present, DdlSteps& steps);
  // Plans how the live table gets that definition and the rows of `staging`.
  [[nodiscard]] Switch plan_switch(const DdlChange& change, const TargetTable& staging);
  void add_switch(const DdlChange& change, const Switch& planned, DdlSteps& steps);
  // Adds what goes with an alteration of a live table, and its warnings.
  void add_records(const TableName& source, const Alteration& alteration, DdlSteps& steps);
  // Returns whether there was a refill.
  bool plan_abandon(const TableName& source, DdlSteps& steps);
  // Makes a table with the live one's rows and types, and with only the columns of `definition`.
  [[nodiscard]] TableName clone(const Table& definition, std::string_view purpose);
  void clone_as(const Table& definition, const TableName& name);
  // Makes a table without rows that the live one can switch to.
  [[nodiscard]] TableName make_empty_successor(const DdlChange& change);

  // Makes a staging table that had to wait for its columns. Call it before Tables::prepare().
  void prepare(const Table& source);
  // No rows may be waiting in a batch for these three.
  void start_snapshot(const Table& source, SnapshotExtent extent);
  void sweep(const Table& source, SetChanges& changes, Moment moment);
  void finish_snapshot(const Table& source);
  // Returns the table from which each written key is to be deleted, or null.
  [[nodiscard]] std::shared_ptr<const TargetTable> unseen_keys(const TableName& source);
  // Call it before a column of the table gets another type.
  void prepare_for_widening(const TableName& source, const Column& target);

 private:
  [[nodiscard]] TableName new_work_table(const TableName& source, std::string_view purpose);
  [[nodiscard]] Table shape_for(const DdlChange& change);
  void plan_work_table(const TableName& name, const Table& shape, DdlSteps& steps) const;
  [[nodiscard]] bool can_sweep(const Table& source, const TargetTable& live) const;
  void plan_sweep(const Table& source, const TargetTable& live, DdlSteps& steps);
  void merge_script_columns(const TableName& source, Merge& merge);
  void run_at_marker(DdlSteps steps);
  void end_transaction();

  const CopyConfig& config_;
  TargetSession& session_;
  Tables& tables_;
  Indexes& indexes_;
};

}  // namespace rowcast::sql
