#pragma once
#include <map>

#include "rowcast/destinations/sql/session.h"

namespace rowcast::sql {

// The table rowcast_checkpoint in the target: positions, and notes on the tables there.
class Book {
 public:
  // With `makes`, it makes the table if need be.
  Book(Session& session, bool makes);

  // As the target has it now. Empty if there is none.
  std::string read(const std::string& name);
  // As it was last read or written here.
  const std::string& recall(const std::string& name);
  // A statement that fails if another writer has changed that entry since.
  [[nodiscard]] Statement claim(const std::string& name, std::string value);
  void forget_notes() {
    std::erase_if(entries_, [](const auto& entry) { return entry.first.starts_with("table:"); });
  }
  // One that can be run twice.
  [[nodiscard]] Statement note(const std::string& name, std::string value);
  // One that needs the right to write, and changes nothing.
  [[nodiscard]] Statement trial() const;

 private:
  struct Entry {
    std::string value;
    std::uint64_t turn = 0;
  };

  [[nodiscard]] std::string text(std::string_view value) const;
  [[nodiscard]] std::string insert(const std::string& name, const Entry& entry) const;

  Session& session_;
  TableName place_;
  bool exists_;
  std::map<std::string, Entry> entries_;
};

}  // namespace rowcast::sql
