#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>

#include "rowcast/schema/statement.h"

namespace rowcast {

// Follows definitions through a stretch of DDL, by name alone. All names are keys of one Schema.
class NameTrace {
 public:
  void add(const NameEffect& effect);

  // The name at the start of what is called `name` at the end. Empty if the stretch made or changed it.
  [[nodiscard]] std::optional<TableName> origin_of(const TableName& name) const;
  // The reverse.
  [[nodiscard]] std::optional<TableName> destination_of(const TableName& name) const;

  // Whether no part of the stretch moves or redefines it.
  [[nodiscard]] bool leaves_alone(const TableName& name) const {
    return !origins_.contains(name) && origin_of(name);
  }
  // Whether the stretch names it at all.
  [[nodiscard]] bool mentions(const TableName& name) const {
    return mentioned_.contains(name) || !origin_of(name);
  }
  // Whether the stretch may change a foreign key of it, or the names by which others refer to it.
  [[nodiscard]] bool disturbs_foreign_keys(const TableName& name) const {
    return all_redefined_ || disturbed_.contains(name) || emptied_databases_.contains(name.database);
  }

 private:
  std::map<TableName, std::optional<TableName>> origins_;
  std::set<TableName> mentioned_;
  std::set<TableName> disturbed_;
  std::set<std::string> emptied_databases_;
  bool all_redefined_ = false;
};

}  // namespace rowcast
