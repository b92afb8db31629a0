#pragma once
#include "../indexes/index_editor.h"
#include "types.h"

namespace rowcast::sql {

std::unique_ptr<IndexEditor> make_clickhouse_index_editor(Dialect& connection, const ClickhouseTypes& types);

}  // namespace rowcast::sql
