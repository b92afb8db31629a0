#pragma once
#include "../migrations/sql_tokens.h"
#include "../migrations/table_editor.h"

namespace rowcast::sql {

// A table's CREATE statement, which holds the user's design: the engine, partitioning, TTL, skip indexes,
// projections, settings and further columns.
class ClickhouseDefinition {
 public:
  ClickhouseDefinition(Dialect& dialect, const TableName& table);
  ClickhouseDefinition(const ClickhouseDefinition&) = delete;
  ClickhouseDefinition& operator=(const ClickhouseDefinition&) = delete;

  // Returns the columns that an INSERT may name.
  [[nodiscard]] std::vector<DeclaredColumn> stored_columns() const;
  // Whether anything but the table's order and its skip indexes reads the column.
  [[nodiscard]] bool relies_on(const std::string& column) const;
  // Returns the names of the skip indexes that read the column.
  [[nodiscard]] std::vector<std::string> indexes_on(const std::string& column) const;
  // Whether other servers hold this very table, so that one made beside it would not reach them.
  [[nodiscard]] bool has_replicas() const;
  // Returns the statement that makes an empty table of this design with that edit.
  [[nodiscard]] std::string create_edited(const TableEdit& edit, const TableName& name) const;

 private:
  [[nodiscard]] std::string renamed(SqlTokens tokens, const TableEdit& edit) const;
  [[nodiscard]] std::string edited_clauses(const TableEdit& edit) const;

  const Dialect& dialect_;
  std::string sql_;
  std::vector<SqlToken> tokens_;
  std::vector<SqlTokens> columns_;
  std::vector<SqlTokens> other_elements_;
  std::vector<SqlTokens> clauses_;
};

}  // namespace rowcast::sql
