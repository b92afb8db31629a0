#pragma once
#include <optional>
#include <vector>

#include "rowcast/mysql/connection.h"
#include "rowcast/schema/schema.h"
#include "rowcast/schema/stored_code.h"

namespace rowcast {

// Reads the server's definitions as they are now. Every call may throw ConnectionLost.
class Catalogue {
 public:
  // Sets the session's options. The connection must outlive it.
  explicit Catalogue(Connection& connection);

  // These list what the account can see, without information_schema, performance_schema and views.
  [[nodiscard]] std::vector<Database> databases();
  [[nodiscard]] std::vector<TableName> table_names();

  // Waits for DDL that is under way on the table, so it reflects all that the binlog held before the call.
  // Returns nothing if the table is gone, is hidden from the account or cannot be read; the last is logged.
  [[nodiscard]] std::optional<Table> table(const TableName& name);
  // Returns the table's definition as the server writes it. Throws QueryError if it cannot be read.
  [[nodiscard]] std::optional<std::string> definition_text(const TableName& name);
  // Whether the account lacks the grant to see the definition. The server does not tell if such a table
  // exists.
  [[nodiscard]] bool hides(const TableName& name);

  // From 9.6, MySQL handles foreign keys above the storage engine and logs what they change, unless told not
  // to.
  [[nodiscard]] bool logs_cascades();

  // The database's triggers, views and routines, as if each had just been created. Triggers are missing
  // unless the account has TRIGGER, and a view's reach is unknown unless it has SHOW VIEW.
  // Where cascades are logged, each counts as a trigger of its parent table.
  [[nodiscard]] std::vector<StoredCodeChange> stored_code(const std::string& database);

 private:
  Connection& connection_;
};

// Parses the text of SHOW CREATE TABLE. Throws Error if it cannot be read.
Table parse_definition(const std::string& sql, const TableName& name, const ServerVersion& server);

}  // namespace rowcast
