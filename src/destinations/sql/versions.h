#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// Where the highest version of a row wins, keeps a writer's versions above those that a table already holds.
// Each writer numbers its changes in its own way, and a table's offset is added to those numbers.
class Versions {
 public:
  Versions(TargetSession& session, MetadataTable& metadata) : session_(session), metadata_(metadata) {}

  // From now on, a change has the same number in each run that names this series.
  void continue_series(std::string name) { series_ = std::move(name); }
  // For the table's changes from `number` on. All earlier ones must have been sent.
  std::uint64_t offset_for(const TableName& target_name, std::uint64_t number, std::uint64_t generation);

  // The book's entry with the series that last wrote the table, and its offset.
  static std::string entry_of(const TableName& target_name) { return "versions:" + target_name.quoted(); }

 private:
  TargetSession& session_;
  MetadataTable& metadata_;
  std::string series_;
  std::map<TableName, std::uint64_t> offsets_;
  std::uint64_t generation_ = 0;  // Of the definitions, when those were found.
};

}  // namespace rowcast::sql
