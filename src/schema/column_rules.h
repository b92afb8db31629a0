#pragma once
#include "collation_rules.h"
#include "ddl.h"

// How the servers turn a declared column into a stored one. What cannot be told throws Error.
namespace rowcast {

// What a statement's columns take from it and from their table.
struct ColumnSetting {
  const StatementContext& context;
  TextRules table;
  bool converts;  // CONVERT TO.
  TextRules converted;
  bool keeps_row_id_first;  // The table has a primary key that MySQL generated.
};

// `old` is the column that it replaces, if any.
Column resolve_column(const ColumnSpec& spec, const Column* old, const ColumnSetting& setting);
void give_zero_default(Column& column);
// What a primary key or a period does to its columns.
void forbid_null(Column& column, const StatementContext& context);
// What CONVERT TO does to a column that the statement does not name.
void convert_column(Column& column, const ColumnSetting& setting);

// Whether TIMESTAMP columns are NOT NULL and have defaults unless they say otherwise.
bool has_implicit_timestamp_rules(const StatementContext& context);

}  // namespace rowcast
