#pragma once
#include <map>

#include "rowcast/destinations/sql/target_session.h"

namespace rowcast::sql {

// The table rowcast_checkpoint in the target: positions, and notes on the tables there.
class MetadataTable {
 public:
  enum class IfMissing { kCreate, kReadAsEmpty };

  MetadataTable(TargetSession& session, IfMissing if_missing);

  // As the target has it now. Empty if there is none.
  std::string read(const std::string& name);
  // As it was last read or written here.
  const std::string& cached(const std::string& name);
  // A statement that fails if another writer has changed that entry since.
  [[nodiscard]] TargetStatement compare_and_set(const std::string& name, std::string value);
  void forget_table_owners() {
    std::erase_if(entries_, [](const auto& entry) { return entry.first.starts_with("table:"); });
  }
  // One that can be run twice.
  [[nodiscard]] TargetStatement upsert(const std::string& name, std::string value);
  // One that needs the right to write, and changes nothing.
  [[nodiscard]] TargetStatement write_probe() const;

 private:
  struct Entry {
    std::string value;
    std::uint64_t revision = 0;
  };

  [[nodiscard]] std::string text(std::string_view value) const;
  [[nodiscard]] std::string insert(const std::string& name, const Entry& entry) const;

  TargetSession& session_;
  TableName target_name_;
  bool exists_;
  std::map<std::string, Entry> entries_;
};

}  // namespace rowcast::sql
