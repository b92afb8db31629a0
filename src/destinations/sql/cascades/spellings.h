#pragma once
#include <set>

#include "collator.h"
#include "rowcast/io/sqlite.h"

namespace rowcast::sql {

// The texts that children have in their foreign keys, by weight. With them, a target that compares in another
// way than the source still finds `save10` for `SAVE10`, through a plain index. A column is read from the
// copy at its first cascade, and then kept up to date in a temporary file. It may list texts that are gone.
class Spellings {
 public:
  explicit Spellings(Collator& collator) : collator_(collator) {}

  // For each text, returns those in the key's one column that the source takes for the same, itself included.
  [[nodiscard]] std::vector<std::set<std::string>> of(const CopiedKey& key,
                                                      std::span<const std::string> texts);

  // These must see whatever the copy's tables get.
  void note(const Plan& plan, std::span<const RowMap> rows);
  void note(const TableName& table, const Column& column, std::string text);
  void forget(const TableName& table);
  void forget_all();

 private:
  struct ListedColumn {
    CopiedKey key;
    std::uint64_t id;
    std::set<std::string> unsaved;

    [[nodiscard]] const Column& source() const { return *key.columns().front().source; }
  };

  ListedColumn* find(const TableName& table, const Column& column);
  ListedColumn& list(const CopiedKey& key);
  void add(ListedColumn& column, std::string text);
  void save(ListedColumn& column);
  void run(const std::string& statement, const std::function<void(SqliteConnection::Row&)>& visit = {});

  Collator& collator_;
  std::optional<SqliteConnection> file_;
  std::multimap<TableName, ListedColumn> columns_;
  std::uint64_t next_id_ = 0;
};

}  // namespace rowcast::sql
