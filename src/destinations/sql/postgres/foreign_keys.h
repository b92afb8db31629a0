#pragma once
#include "rowcast/destinations/sql/dialect.h"
#include "rowcast/destinations/sql/enforced_foreign_key.h"

namespace rowcast::sql {

std::vector<EnforcedForeignKey> postgres_foreign_keys(Dialect& dialect, const TableName& target_name);

}  // namespace rowcast::sql
