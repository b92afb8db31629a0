#pragma once
#include "ddl_step.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

struct Alteration {
  std::vector<DdlStep> steps;
  bool needs_rows = false;  // The source's rows have changed in a way that only reading them can tell.
  std::string hashing;      // This is what hashing_of() gives for the new key.
};

// Whether the source has kept every value as it read before.
bool keeps_values(const Column& from, const Column& to);

// Plans the DDL that brings `target`, which mirrors `change.before`, in line with `change.after`.
Alteration plan_alteration(Dialect& dialect, const CopyConfig& config, const TargetTable& target,
                           const DdlChange& change, std::string_view sql);

}  // namespace rowcast::sql
