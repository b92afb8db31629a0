#pragma once
#include "../migrations/sql_tokens.h"

// Reads the elements of a CREATE TABLE statement of SQLite's.
namespace rowcast::sql {

// Returns where the constraints begin in a column's definition. Its collation counts as a part of its type.
std::size_t end_of_sqlite_type(SqlTokens column);
// Returns where the word PRIMARY stands, or the element's size.
std::size_t find_primary(SqlTokens element);
std::string without_primary_key(SqlTokens constraints);

}  // namespace rowcast::sql
