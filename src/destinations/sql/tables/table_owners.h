#pragma once
#include "../migrations/ddl_step.h"
#include "../types/type_chooser.h"
#include "rowcast/destinations/sql/metadata_table.h"

namespace rowcast::sql {

// The metadata table's record of the source table that a table of the target copies.
struct Owner {
  std::string source;  // It is empty if rowcast has not written to it.
  bool is_made = false;
  bool is_dropped = false;
  std::string hashing;  // This is what hashing_of() gave for its key.
  TableStyle style = TableStyle::kPlain;
};

class TableOwners {
 public:
  TableOwners(const DialectKind& kind, MetadataTable& metadata) : kind_(kind), metadata_(metadata) {}

  [[nodiscard]] Owner of(const TableName& target_name);
  [[nodiscard]] Owner in_any_case(const TableName& target_name);
  // Returns the source tables that have a table in the target, or had one when they were dropped.
  [[nodiscard]] std::map<TableName, Owner> by_source();
  // Returns the step that stores it. of() gives it at once.
  [[nodiscard]] DdlStep record(const TableName& target_name, const Owner& owner);
  // Returns one text for all the names that the target takes for the same.
  [[nodiscard]] std::string key_of(const TableName& target_name) const;

 private:
  const DialectKind& kind_;
  MetadataTable& metadata_;
};

}  // namespace rowcast::sql
