#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rowcast/schema/column_type.h"

namespace rowcast {
struct TableName;
}

namespace rowcast::sql {

class ConstraintWriter;
class Dialect;
struct EnforcedForeignKey;
struct Url;

// The statements of a transaction. A target that has no transactions leaves them all empty.
struct TransactionSql {
  std::string_view begin;
  std::string_view commit;
  std::string_view roll_back;
  std::string_view set_savepoint;
  std::string_view roll_back_to_savepoint;
  std::string_view release_savepoint;
};

constexpr TransactionSql standard_transactions(std::string_view begin = "BEGIN") {
  return {begin,
          "COMMIT",
          "ROLLBACK",
          "SAVEPOINT message",
          "ROLLBACK TO SAVEPOINT message",
          "RELEASE SAVEPOINT message"};
}

// All that is known of a dialect without a connection. Its folder defines this, and dialects.cpp lists it.
struct DialectKind {
  std::string_view title;
  std::vector<std::string_view> schemes;  // Messages use the first.
  std::uint16_t default_port = 0;
  bool is_file = false;        // Its URL is a path, with no host, login or settings.
  bool may_be_source = false;  // A server of this kind may be the one whose binlog is read.
  // The statements that let an account write a copy, with {user} and {database} to fill in.
  std::string_view grants;
  // Throws TargetLost if the target cannot be reached, and Error if it refuses the login.
  std::unique_ptr<Dialect> (*connect)(const Url& url) = nullptr;
  // Returns those that lead to a table or from it. It is null if rowcast's sessions are free of foreign keys.
  std::vector<EnforcedForeignKey> (*enforced_foreign_keys)(Dialect& dialect,
                                                           const TableName& target_name) = nullptr;
  // It is null for a target that has no constraints.
  std::unique_ptr<ConstraintWriter> (*constraint_writer)(Dialect& dialect) = nullptr;
  std::string_view cutover_needs;  // This is what the account needs beyond `grants`.
  // `check` and `cutover` say this of the target's limits.
  std::string_view cutover_note;

  TransactionSql transactions = standard_transactions();
  bool ddl_commits = false;  // A rollback cannot undo DDL, which ends any open transaction.
  // The target keeps the change with the highest version, so a replayed change needs its first version again.
  bool needs_row_versions = false;

  // This query gives the database and the name of each table, as target_name_of() has them.
  std::string_view list_tables;
  // The target keeps these names for itself. They are in lower case, and one may end in '*' for any rest.
  std::vector<std::string_view> reserved_databases;
  std::vector<std::string_view> reserved_tables;
  std::vector<std::string_view> reserved_columns;
  // Names become those of files, in which each byte but a letter, a digit or '_' takes three.
  bool has_names_in_files = false;
  std::size_t most_columns = SIZE_MAX;
  std::size_t most_key_bytes = 0;  // It is 0 if there is no limit.
  bool has_declared_keys = false;  // That limit is on the key's types and prefixes, and not on each value.

  // For a target that is a file, this path opens an empty one that is never stored.
  std::string_view scratch_database;
  bool ignores_case_of_tables = false;
  bool takes_reals_in_lists = true;  // Its literals for real numbers may stand in an IN list.
  bool loads_bulk_rows = false;      // Dialect::load() is quicker than the statement.
  // At about this size, rows go into a new statement.
  std::size_t statement_bytes = std::size_t{512} << 10;

  // The source's type that gives the times of sql_keep a column in which they read as UTC.
  ColumnType time_type = ColumnType::kTimestamp;
  std::string_view mark_type;  // This is the type for true and false, if a small integer does not serve.
  // A lookup reads whole blocks of rows, so the latest versions are best sorted apart from the others.
  bool has_sparse_index = false;
  // After a table's name, this leaves out the rows that later ones have replaced.
  std::string_view merging_clause;

  // The dialect adds these columns to every table, and describe() leaves them out.
  std::vector<std::string_view> own_columns;
  // A table without a key may be an append-only log, in which a delete adds a row that cancels an equal one.
  // This column then orders the log.
  std::string_view log_order_column;
  // This expression is 1 for a row that cancels another, and otherwise 0.
  std::string_view cancel_mark = "0";
};

std::span<const DialectKind* const> registered_dialects();

}  // namespace rowcast::sql
