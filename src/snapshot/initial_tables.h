#pragma once
#include <map>
#include <optional>
#include <vector>

#include "rowcast/mysql/source.h"
#include "rowcast/row/filter.h"
#include "rowcast/schema/statement.h"

namespace rowcast {

// The tables of the initial snapshot, which it walks in the order of their names.
class InitialTables {
 public:
  InitialTables(const Source* source, const Schema& schema, const Filter& filter)
      : source_(source), schema_(schema), filter_(filter) {}

  // Up to `most` that follow `name`. It may ask the server, and throw ConnectionLost.
  [[nodiscard]] std::vector<TableName> after(TableName name, std::size_t most);

  // Returns the tables whose turn had yet to come, and that the statement moves to `reached` or before it.
  std::vector<TableName> follow_renames(const Statement& statement, const TableName& reached);

 private:
  [[nodiscard]] bool is_logged(const std::string& database) const;
  void list();
  [[nodiscard]] std::optional<TableName> next(const TableName& name) const;

  const Source* source_;
  const Schema& schema_;
  const Filter& filter_;
  // By key. The schema lacks a table that it could not read or has forgotten, until its next row.
  std::optional<std::map<TableName, TableName>> listed_;
  bool has_ddl_since_listing_ = false;
};

}  // namespace rowcast
