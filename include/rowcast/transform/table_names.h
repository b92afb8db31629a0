#pragma once
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "rowcast/row/assignments.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/statement.h"

namespace rowcast {

// The rows of a merged table have this column, which says whose they are.
inline constexpr std::string_view kSourceColumn = "_source";

// The options `rename` and `merge`. A table that a rule of `merge` matches is a shard of the merged table.
class TableNames {
 public:
  // Throws Error for a mistake in the rules.
  TableNames(std::string_view renames, std::string_view merges, std::string client_id);

  [[nodiscard]] bool empty() const { return rules_.empty(); }
  [[nodiscard]] bool has_merges() const;
  // Returns the name under which a table is published. A database has an empty table name, and gets another
  // only if a rule gives it a database of its own.
  [[nodiscard]] TableName of(const TableName& source) const;
  [[nodiscard]] bool is_shard(const TableName& source) const;
  // Whether any rule matches the table.
  [[nodiscard]] bool covers(const TableName& source) const { return rule_for(source) != nullptr; }
  // Returns the value of kSourceColumn in a shard's rows.
  [[nodiscard]] std::string shard_id(const TableName& shard) const;
  // Adds kSourceColumn to a shard, as its last column and at the start of its unique keys. Throws
  // Undeliverable if it has one already.
  [[nodiscard]] Table with_source_column(Table table) const;
  // Takes what publishable_sql() has given. Shards keep their names in it, so that it cannot harm others.
  [[nodiscard]] std::string statement(std::string sql, const StatementContext& context) const;

 private:
  struct Rule {
    TableAssignment names;
    bool merges = false;
  };

  [[nodiscard]] const Rule* rule_for(const TableName& source) const;
  [[nodiscard]] std::string database_of(const std::string& source) const;

  std::vector<Rule> rules_;  // The first that matches holds.
  std::string client_id_;
};

// Refuses two captured tables that would be published under one name, unless both are shards.
class DistinctNames {
 public:
  // Both must outlive it.
  DistinctNames(const TableNames& names, const Filter& filter) : names_(names), filter_(filter) {}

  // These throw Undeliverable. The second tests a table against those that the schema has now.
  void require(std::span<const TableName> tables);
  void require(const TableName& table, const Schema& schema);

 private:
  void claim(const TableName& table, const Schema* schema);

  const TableNames& names_;
  const Filter& filter_;
  std::map<TableName, TableName> claims_;  // Each published name has a table that is published under it.
  bool has_read_schema_ = false;
};

// A format that tells of a shard's TRUNCATE or DROP by a statement has this one. The second function reads
// the shard's id from it, and returns nothing for any other statement.
std::string shard_removal(const TableName& merged, std::string_view shard_id);
std::optional<std::string> shard_in_removal(const TableName& merged, std::string_view sql);

}  // namespace rowcast
