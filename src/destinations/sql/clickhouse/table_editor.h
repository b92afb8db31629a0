#pragma once
#include "../migrations/table_editor.h"

namespace rowcast::sql {

std::unique_ptr<TableEditor> make_clickhouse_editor(Dialect& dialect);

}  // namespace rowcast::sql
