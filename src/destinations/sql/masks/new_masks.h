#pragma once
#include "../merges/merged_tables.h"
#include "../migrations/refiller.h"
#include "../tables/filled_tables.h"

namespace rowcast::sql {

// Replaces the values that the copy's tables got before their columns had masks. It looks at every table when
// rowcast starts, since one that never changes would otherwise keep its clear values without a word.
struct NewMasks {
  const CopyConfig& config;
  TargetSession& session;
  Tables& tables;
  MergedTables& merged;
  Refiller& refiller;
  FilledTables& filled;

  // Throws Error for a table that was written under masks which no longer hold.
  void apply() const;

 private:
  void apply_to_table(const TableName& source) const;
  void apply_to_merged_table(const TableName& target_name) const;
  void request_resnapshot(const TableName& source) const;
};

}  // namespace rowcast::sql
