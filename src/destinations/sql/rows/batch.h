#pragma once
#include <deque>
#include <memory_resource>
#include <unordered_map>

#include "rowcast/destinations/sql/target_session.h"

namespace rowcast::sql {

// The fixed text of the statements that write many rows of one table.
struct BulkText {
  TableName subject;
  std::string table;
  std::string insert;  // This is the text before the first row.
  std::string upsert_clause;
  std::string key_column;  // If the key has only one, keys are its literals. Otherwise they are conditions.
  std::string columns;     // With them, the rows may go by Dialect::load().
  std::string_view joint = ",";  // It stands between two rows.

  bool operator==(const BulkText&) const = default;
};

// Changes that wait to be sent. Of those to one key, only the last counts.
class Batch {
 public:
  using Text = std::shared_ptr<const BulkText>;

  enum class Novelty { kMayExist, kLikelyNew };
  // Changes that a writer gathers in its own way. They run after the table's rows that they were gathered
  // with.
  class Sequel {
   public:
    virtual ~Sequel() = default;
    [[nodiscard]] virtual std::vector<std::string> statements() const = 0;
  };

  // With an empty key, the row is added and merges with no other.
  void put(const Text& text, std::string_view key, std::string_view row,
           Novelty novelty = Novelty::kMayExist);
  void erase(const Text& text, std::string_view key);
  // It is null until the writer makes one. The writer is about to add so many bytes to it.
  [[nodiscard]] std::unique_ptr<Sequel>& sequel(const Text& text, std::size_t bytes);
  // The statement runs after all that the table has been given, and before all that it gets later.
  void add(const std::string& table, TargetStatement statement);
  // The statement keeps its place among the changes of every table.
  void add_after_all(TargetStatement statement);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] std::vector<TargetStatement> take(std::size_t statement_bytes);
  void clear();

 private:
  struct Entry {
    std::string_view key;
    std::string_view row;  // It is empty for a deleted key.
    Novelty novelty;       // This is that of the first change to its key.
  };
  struct Merged {
    explicit Merged(std::pmr::memory_resource* arena) : entries(arena), by_key(arena) {}

    Text text;  // It is null for a single statement.
    TargetStatement statement;
    std::pmr::deque<Entry> entries;
    std::pmr::unordered_map<std::string_view, Entry*> by_key;
    std::unique_ptr<Sequel> sequel;
  };

  Merged& merged_for(const Text& text);
  std::string_view keep(std::string_view text);

  std::pmr::monotonic_buffer_resource arena_;  // It spares each row its allocations.
  std::deque<Merged> parts_;
  std::unordered_map<std::string, Merged*> open_;
  Merged* last_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace rowcast::sql
