#pragma once
#include <set>

#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

// The names of the columns that scripts have added to a copy. Such a column is NULL in a row for which the
// script stores nothing, while a user's own column keeps its value.
class ScriptColumns {
 public:
  explicit ScriptColumns(MetadataTable& metadata);

  [[nodiscard]] const std::set<std::string>& names() const { return names_; }
  void add(const std::string& name) { is_changed_ |= names_.insert(name).second; }
  void save(std::vector<TargetStatement>& metadata_writes);

 private:
  MetadataTable& metadata_;
  std::set<std::string> names_;
  bool is_changed_ = false;
};

// Returns a writer that runs the script on each row first. Its arguments must outlive it.
std::unique_ptr<TableWriter> make_scripted_writer(Copy& copy, Script& script, ScriptColumns& columns,
                                                  std::shared_ptr<const Projection> projection);

}  // namespace rowcast::sql
