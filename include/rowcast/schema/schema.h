#pragma once
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/schema/table.h"

namespace rowcast {

struct Database {
  std::string name;
  const Charset* charset = nullptr;  // Null if unknown.
  std::string collation;             // Empty if unknown.
};

// The new state of one database or table. Both pointers are null if it is gone or no longer known.
struct SchemaEdit {
  TableName key;  // It is spelled as Schema::key_of gives it. A database has an empty table name.
  std::shared_ptr<const Database> database;
  std::shared_ptr<const Table> table;
};

// The databases and tables whose definitions are known at one binlog position. A table can be known while
// its database is not. An edit costs the same however many tables there are.
class Schema {
 public:
  // `lower_case_table_names` is the server's setting: 0, 1 or 2.
  explicit Schema(int lower_case_table_names = 0) : lower_case_table_names_(lower_case_table_names) {}

  [[nodiscard]] int lower_case_table_names() const { return lower_case_table_names_; }
  // Names that the server takes as one have one key.
  [[nodiscard]] TableName key_of(const TableName& name) const;

  // Null if unknown. A definition is never changed in place, so a new pointer means a new definition.
  [[nodiscard]] std::shared_ptr<const Database> find_database(std::string_view name) const;
  [[nodiscard]] std::shared_ptr<const Table> find(const TableName& name) const;
  [[nodiscard]] std::vector<std::shared_ptr<const Table>> tables_in(std::string_view database) const;
  // The tables with a foreign key to that name, in the order of their keys. The parent need not be known.
  [[nodiscard]] std::vector<std::shared_ptr<const Table>> children_of(const TableName& parent) const;
  [[nodiscard]] std::size_t table_count() const;
  [[nodiscard]] std::vector<TableName> table_names() const;
  // The first table in the order of keys that comes after `name`; null if there is none.
  [[nodiscard]] std::shared_ptr<const Table> table_after(const TableName& name) const;

  void put(Database database);
  void put(Table table);
  void erase(const TableName& name);
  void erase_database(std::string_view name);  // Its tables go too.
  void clear();

  [[nodiscard]] bool has_edits() const { return !undo_.empty(); }
  // Keeps the edits made since the last commit or rollback, and returns one for each name that they touched.
  std::vector<SchemaEdit> commit();
  void rollback();

 private:
  [[nodiscard]] SchemaEdit state_of(const TableName& key) const;
  void edit(SchemaEdit state);
  void store(SchemaEdit state);

  int lower_case_table_names_;
  std::map<TableName, SchemaEdit> entries_;
  std::map<TableName, SchemaEdit> undo_;
  std::set<std::pair<TableName, TableName>> references_;  // Each is the key of a parent and of its child.
};

}  // namespace rowcast
