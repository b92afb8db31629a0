#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// A table or a column whose usual name in the target is reserved or taken gets a second name. That follows
// from the source's name alone, so nothing has to be stored to find it again.

[[nodiscard]] bool is_reserved_table(const Dialect& dialect, const TableName& target_name);
[[nodiscard]] TableName second_table_name(const Dialect& dialect, const TableName& source);

[[nodiscard]] bool is_reserved_column(const Dialect& dialect, const std::string& target_name);
[[nodiscard]] std::string second_column_name(const std::string& source);

}  // namespace rowcast::sql
