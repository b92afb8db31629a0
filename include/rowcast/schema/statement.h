#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/base/server_version.h"
#include "rowcast/schema/schema.h"

namespace rowcast {

// The session that ran a statement, as its binlog event records it.
struct StatementContext {
  ServerVersion server;
  std::string database;
  std::uint64_t sql_mode = 0;
  const Charset* client_charset = &Charset::utf8mb4();
  const Charset* server_charset = nullptr;  // The default for CREATE DATABASE.
  std::optional<bool> explicit_defaults_for_timestamp;
  std::uint16_t error_code = 0;  // The server logged the statement with this error.
  std::string server_collation;  // It goes with `server_charset`, and is empty if unknown.
  // The collations that the session has in place of their charsets' own defaults. Without a list, the
  // defaults are those of a new server of that version.
  std::optional<std::vector<std::string>> default_collations;
};

// What a statement does to a name, known without any schema. From these, a definition read later can be
// shown to hold at an earlier position.
struct NameEffect {
  enum class Kind {
    kRedefines,        // Creates or drops it, or may change how its rows or its primary key read.
    kRenames,          // Gives the definition of `name` to `new_name`.
    kTouches,          // Changes only indexes, options or defaults, or creates it IF NOT EXISTS.
    kEmptiesDatabase,  // Drops every table in the database.
    kRedefinesAll,     // The statement could not be read as far as its names.
  };
  Kind kind;
  TableName name;  // A database has an empty table name.
  TableName new_name;
  bool keeps_foreign_keys = false;  // It is sure to change no foreign key of the table, and none to it.
};

// How an ALTER TABLE takes rows out of a table or brings them in wholesale. The binlog does not hold those
// rows.
struct PartitionChange {
  // A shard is to a merged table what a partition is to others, and the last two have its `_source` as
  // theirs.
  enum class Kind { kDrop, kTruncate, kExchange, kReorganize, kDiscard, kImport, kShardDrop, kShardTruncate };
  Kind kind = Kind::kDrop;
  std::vector<std::string> partitions;  // Empty for all of the table.
  std::optional<TableName> partner;     // The other table of an exchange or a conversion.
  std::string sql;                      // The statement in a standard form, with whole names.
  bool is_announced = false;            // A DDL message for the same table has come just before.

  [[nodiscard]] bool empties_table() const { return kind == Kind::kTruncate && partitions.empty(); }
};

struct Ddl;  // The parsed form, private to this module.

struct Statement {
  enum class Kind {
    kInert,  // Cannot change a table or its rows: accounts, views, routines, FLUSH and the like.
    kDdl,
    kTruncate,
    kDml,  // Changes rows that the binlog does not hold.
    kCreateTemporary,
    kDropTemporary,
  };
  Kind kind = Kind::kInert;

  // The tables whose rows it changes without logging them: for kTruncate; for kDml (empty if they cannot be
  // told, as with a function call); for a kDdl that is a CREATE ... SELECT in statement format.
  // For the temporary kinds, the tables created or dropped.
  std::vector<TableName> written;
  bool deletes_all_rows = false;  // A kDml that is DELETE FROM one table and nothing more.
  bool may_keep_tables = false;   // A DROP TABLE that the server refused for some of them.
  // Tables that gain or lose rows wholesale: dropped, truncated or exchanged partitions, imported
  // tablespaces.
  std::vector<TableName> repartitioned;
  // It concerns the first of those tables, which the statement alters.
  std::optional<PartitionChange> partition_change;

  std::vector<NameEffect> effects;  // They stand in the order in which they happen.
  // Each pair is an old and a new name, in order. Unlike `effects`, it has those under IF EXISTS too.
  std::vector<std::pair<TableName, TableName>> renames;
  // The tables and databases whose present definitions apply() would use. Not those that it drops.
  std::vector<TableName> reads;
  std::shared_ptr<const Ddl> ddl;
};

// Takes any statement other than transaction control, and never throws: DDL that it cannot read to the end
// still has its effects, and makes apply() forget those tables.
Statement parse_statement(std::string_view sql, const StatementContext& context);

// One thing that a DDL statement did, as consumers are told of it.
struct DdlChange {
  enum class Kind {
    kDatabaseCreate,
    kDatabaseAlter,
    kDatabaseDrop,
    kTableCreate,
    kTableAlter,
    kTableDrop,
    kIndex,  // CREATE INDEX, DROP INDEX or ALTER SEQUENCE.
    kOther,  // Changes no definition: it is made up, or the table has gained or lost whole partitions.
  };
  Kind kind;
  TableName name;      // Before the statement. A database has an empty table name.
  TableName new_name;  // After it.
  // This is the charset of a created database, or the one that ALTER DATABASE names.
  const Charset* charset = nullptr;
  std::shared_ptr<const Table> before;  // Null if there was none, or it is unknown.
  std::shared_ptr<const Table> after;
  // For each column of an altered table's `after`, this is the one of `before` whose values it has.
  std::vector<std::optional<std::size_t>> origins;
  std::vector<std::shared_ptr<const Table>> dropped;  // These tables were dropped with their database.
  bool may_delete_rows = false;                       // MariaDB's ALTER IGNORE deletes rows, and logs none.
  // It ends the statements that are made up at a first start, and no snapshot follows.
  bool is_last_of_start = false;
  std::vector<std::size_t> redefined;  // MODIFY or CHANGE names these columns of an altered table's `after`.
  bool is_replaced = false;            // The same RENAME goes on to give `name` to another table.
};

struct DdlOutcome {
  // A table that the schema no longer knows, because the statement could not be read or does not fit it.
  struct Forgotten {
    TableName name;      // Empty after kRedefinesAll: every table and database is forgotten.
    std::string reason;  // May quote one token, never a string literal.
  };
  std::vector<DdlChange> changes;
  std::vector<Forgotten> forgotten;
  // The children whose foreign keys have followed a renamed table or column, each as a kIndex change.
  std::vector<DdlChange> followers;
};

// Never guesses and never throws: whatever derives from an unknown table is unknown too.
DdlOutcome apply(const Statement& statement, Schema& schema);

// The statement as UTF-8 for consumers, with any password in a table option (CONNECTION) masked.
std::string publishable_sql(std::string_view sql, const StatementContext& context);

// Takes that text, and spells out the new names of its tables and databases if any of them has one.
std::string with_new_names(std::string_view published, const StatementContext& context,
                           const std::function<TableName(const TableName&)>& new_name_of);

// Applies a script such as `mysqldump --no-data` writes. Throws Error with the line and the cause.
void apply_script(std::string_view script, StatementContext context, Schema& schema);

}  // namespace rowcast
