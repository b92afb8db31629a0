#pragma once
#include "rowcast/destinations/sql/copy.h"
#include "table_editor.h"

namespace rowcast::sql {

// What a schema change at the source means for a table of the target.
struct Alteration {
  TableEdit edit;
  bool needs_rows = false;  // The source's rows have changed in a way that only reading them can tell.
  std::string hashing;      // This is what hashing_of() gives for the new key.
  std::vector<std::string> warnings;
};

// An alteration after which the table takes the rows of a staging table.
struct Switch {
  Alteration alteration;
  Merge merge;
  bool keeps_types = true;  // The staging table has the key and the types that the table would have anyway.
};

struct PlanningTools {
  Dialect& dialect;
  TableEditor& editor;
  const CopyConfig& config;
};

// Plans what brings `target`, which mirrors `change.before`, in line with `change.after`. Values that only
// the source knows are converted as well as the target can.
Alteration plan_alteration(const PlanningTools& tools, const TargetTable& target, const DdlChange& change);
Switch plan_switch(const PlanningTools& tools, const TargetTable& target, const DdlChange& change,
                   const TargetTable& staging);

// Returns the source's columns that `target` has after the change, and the key that it has then.
Table shape_after(const PlanningTools& tools, const TargetTable& target, const DdlChange& change);

// Plans a change between two forms of a table's stored shape, in which the target converts the values
// exactly. The columns of `after` are those of `before` in their order, and then the new ones.
DdlSteps plan_stored_change(const PlanningTools& tools, const Table& before, const Table& after);
// Returns the edit that makes that change.
TableEdit stored_edit(const Dialect& dialect, const Table& before, const Table& after);

// Returns a change that leaves the table as it is.
DdlChange no_change_to(const Table& table);

}  // namespace rowcast::sql
