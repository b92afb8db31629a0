#pragma once
#include "rowcast/destinations/sql/copy.h"

namespace rowcast {

// The tables whose rows have changed in a way that no message tells of. The metadata table lists them, so
// that apply stays stopped until they are repaired or the user goes on knowingly.
class StaleTables {
 public:
  StaleTables(sql::MetadataTable& metadata, const std::string& client_id);

  [[nodiscard]] bool empty() const { return causes_.empty(); }
  // Returns a message with the causes and the ways to go on.
  [[nodiscard]] std::string explain() const;
  void add(const TableName& name, std::string cause);
  void remove_if(const std::function<bool(const TableName&)>& is_settled);
  void save(std::vector<sql::TargetStatement>& statements);

 private:
  sql::MetadataTable& metadata_;
  std::string entry_;
  std::map<TableName, std::string> causes_;
  bool has_changed_ = false;
};

}  // namespace rowcast
