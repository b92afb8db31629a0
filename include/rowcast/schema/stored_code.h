#pragma once
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "rowcast/schema/statement.h"

// Triggers, views and routines, as far as they let a statement write tables that it does not name.
namespace rowcast {

// What a statement, a program's body or a view's query can lead to. It may name too much, but never too
// little.
struct CodeReach {
  std::vector<TableName> written;  // Tables or views.
  std::vector<TableName> called;   // Every name before a parenthesis or after CALL, built-in functions too.
  std::set<TableName> named;       // Every name, of which some may be views that call routines.
  bool is_unknown = false;         // Part of it could not be read.
};

// The bits that change how code reads, from the text of sql_mode.
std::uint64_t sql_mode_named(std::string_view names);

CodeReach reach_of_program(std::string_view sql, const StatementContext& context);
// A write to a view is a write to any table in its query.
CodeReach reach_of_view(std::string_view query, const StatementContext& context);

// A statement that creates, replaces or drops stored code.
struct StoredCodeChange {
  enum class Kind { kTrigger, kView, kRoutine };
  Kind kind;
  std::vector<TableName> names;  // Only DROP VIEW has several.
  TableName table;               // This is the table of a trigger that is created.
  bool removes = false;          // It may drop or replace what had those names.
  std::optional<CodeReach> created;
};

// Empty for any other statement. It never throws.
std::optional<StoredCodeChange> parse_stored_code(std::string_view sql, const StatementContext& context);

}  // namespace rowcast
