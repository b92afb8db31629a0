#pragma once
#include <string>
#include <string_view>

#include "rowcast/schema/table.h"

namespace rowcast {

// Reads `database`.`table` from the start of the text, or `table` in the default database, and drops it
// there.
TableName take_quoted_table_name(std::string_view& text, const std::string& default_database);

}  // namespace rowcast
