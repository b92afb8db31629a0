#pragma once
#include <string>
#include <unordered_map>

#include "ddl.h"

// What DDL does to foreign keys, in the table that it names and in that table's children.
namespace rowcast {

// The other engines read the clause, make its index, and keep no constraint. The default engine is not in the
// binlog, and is taken to be InnoDB.
bool engine_keeps_foreign_keys(std::string_view engine);

// How one statement changes the names by which foreign keys refer to a table.
struct Renaming {
  Renaming(TableName old_name, TableName new_name, const TableEdits& edits);

  TableName from;
  TableName to;
  std::unordered_map<std::string, std::string> columns;  // It maps old names, in lower case, to new ones.
};

// Drops, adds and renames the foreign keys of `table`, whose columns and keys have had their edits. What the
// text leaves in doubt makes its details unknown.
void reshape_foreign_keys(Table& table, const TableEdits& edits, const Renaming& renaming,
                          const Schema& schema, const StatementContext& context);

// Lets the foreign keys of `child` follow their parent.
void follow_parent(Table& child, const Renaming& renaming, const Schema& schema);

}  // namespace rowcast
