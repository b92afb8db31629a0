#pragma once
#include <map>

#include "rowcast/destinations/sql/target_session.h"

namespace rowcast::sql {

// The table rowcast_checkpoint in the target, which holds positions and facts about the copy's tables as
// named entries. Each write raises an entry's revision, which is stored in the column `turn`.
class MetadataTable {
 public:
  static constexpr const char* kName = "rowcast_checkpoint";
  enum class IfMissing { kCreate, kReadAsEmpty };

  MetadataTable(TargetSession& session, IfMissing if_missing);

  // Returns an entry as the target has it now, or an empty string if there is none.
  std::string read(const std::string& name);
  // Returns the entries that are not empty and whose names start with these letters, as the target has them.
  std::map<std::string, std::string> read_all(std::string_view prefix);
  // Returns an entry as this object last read or wrote it.
  const std::string& cached(const std::string& name);
  // Returns a statement that fails if another writer has changed the entry since it was read.
  [[nodiscard]] TargetStatement compare_and_set(const std::string& name, std::string value);
  void forget_table_owners() {
    std::erase_if(entries_, [](const auto& entry) { return entry.first.starts_with("table:"); });
  }
  // Returns a statement that sets the entry whatever it holds, and may run twice.
  [[nodiscard]] TargetStatement upsert(const std::string& name, std::string value);
  // Returns a statement that needs the right to write, and changes nothing.
  [[nodiscard]] TargetStatement write_probe() const;

 private:
  struct Entry {
    std::string value;
    std::uint64_t revision = 0;
  };

  [[nodiscard]] std::string text(std::string_view value) const;
  MetadataRow revise(const std::string& name, std::string value);

  TargetSession& session_;
  TableName target_name_;
  bool exists_;
  std::map<std::string, Entry> entries_;
};

}  // namespace rowcast::sql
