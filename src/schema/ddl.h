#pragma once
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rowcast/schema/statement.h"

// DDL as it was written, before any schema gives it a meaning.
namespace rowcast {

struct Literal {
  std::string bytes;
  const Charset* charset = nullptr;  // Null for hex and bit literals, which take the column's.
};

// What a COLLATE clause or the BINARY attribute asks for. At most one member is set.
struct CollationChoice {
  std::string name;    // This is a whole name, in its standard spelling.
  std::string ending;  // This follows the name of whichever charset applies, as "bin" and "uca1400_ai_ci" do.
  bool is_default = false;

  [[nodiscard]] bool given() const { return !name.empty() || !ending.empty() || is_default; }
};

struct ColumnSpec {
  Column column;  // It has the charset that the statement names, if any, and no labels or collation yet.
  CollationChoice collation;
  std::vector<Literal> labels;
  std::optional<Literal> default_literal;
  bool explicit_null = false;

  std::optional<std::string> replaces;  // The old name, for CHANGE and MODIFY.
  bool conditional = false;             // IF [NOT] EXISTS.
  bool first = false;
  std::optional<std::string> after;
};

struct KeySpec {
  Key key;  // Its name is empty if the server is to choose one.
  bool without_overlaps = false;
  bool conditional = false;
};

struct ForeignKeySpec {
  ForeignKey key;  // Its name, its parent's database and its parent's columns are empty unless written.
  std::string index_name;
  bool conditional = false;
  bool is_inline = false;  // It is part of a column's definition.
};

struct DroppedForeignKey {
  std::string name;
  bool conditional = false;
};

// DROP COLUMN, RENAME COLUMN or ALTER COLUMN.
struct ColumnEdit {
  enum class Kind { kDrop, kRename, kDefault, kVisibility };
  Kind kind;
  std::string name;
  bool conditional = false;
  ColumnSpec value;  // Holds the new name, default or visibility.
};

// What CHARACTER SET and COLLATE clauses ask for.
struct CharsetChoice {
  const Charset* named = nullptr;
  bool inherits = false;  // CHARACTER SET DEFAULT.
  CollationChoice collation;

  // Whether the charset may change.
  [[nodiscard]] bool given() const { return named != nullptr || inherits; }
};

// The body of an ALTER TABLE. CREATE TABLE is the same, done to a table with no columns.
struct TableEdits {
  std::vector<ColumnSpec> columns;
  std::vector<ColumnEdit> column_edits;
  std::vector<KeySpec> keys;
  std::vector<std::string> dropped_keys;
  std::vector<std::string> dropped_constraints;
  std::vector<std::pair<std::string, std::string>> renamed_keys;
  std::vector<ForeignKeySpec> foreign_keys;  // Each also has its index in `keys`.
  std::vector<DroppedForeignKey> dropped_foreign_keys;
  std::optional<std::string> comment;
  CharsetChoice charset;
  CharsetChoice convert_to;
  std::optional<std::string> engine;
  std::optional<bool> system_versioned;
  std::optional<bool> sequence;
  std::vector<std::string> period_columns;
  bool period_conditional = false;
  bool drops_period = false;
  // False if it only renames the table, switches keys off or on, moves rows, or may do nothing.
  bool rewrites_definition = false;
};

struct Ddl {
  enum class Kind {
    kUnnamed,  // It could not be read as far as its names.
    kCreateDatabase,
    kAlterDatabase,
    kDropDatabase,
    kCreateTable,
    kAlterTable,
    kQuietAlter,  // CREATE INDEX, DROP INDEX or ALTER SEQUENCE, of which Maxwell's consumers are not told.
    kDropTables,
    kRenameTables,
  };
  Kind kind = Kind::kUnnamed;
  StatementContext context;
  std::optional<std::string> failure;  // Why the outcome cannot be told from the text.

  TableName name;
  bool conditional = false;
  TableEdits edits;
  std::optional<TableName> like;
  bool selects = false;
  bool ignores = false;  // ALTER IGNORE.
  bool server_written = false;
  std::optional<PartitionChange> partition_change;
  std::optional<TableName> split_off;  // CONVERT PARTITION ... TO TABLE.
  std::vector<TableName> dropped;      // CONVERT TABLE ... TO PARTITION drops a table too.
  std::vector<std::pair<TableName, TableName>> renames;
};

// The database whose charset CONVERT TO CHARACTER SET DEFAULT means. Empty for the server's.
std::string conversion_database(const Ddl& ddl);

// Fills in a statement's effects, reads, written and repartitioned.
void describe_effects(const Ddl& ddl, Statement& statement);

}  // namespace rowcast
