#pragma once
#include <string_view>

#include "rowcast/schema/statement.h"

// For CREATE TABLE ... SELECT, a copy of a temporary table and a generated primary key, the server logs a
// definition that it wrote itself, in an event that still describes the client's session. So it does when it
// cleans up.
namespace rowcast {

// Whether it has the line breaks of SHOW CREATE TABLE, be it the server's own text or a client's copy.
bool is_server_formatted(std::string_view sql);

// False where it may as well be a client's.
bool is_server_written(std::string_view sql);

// The context in which the text really reads.
StatementContext reading_context(std::string_view sql, StatementContext logged);

}  // namespace rowcast
