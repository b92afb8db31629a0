#pragma once
#include "../indexes/index_editor.h"

namespace rowcast::sql {

std::unique_ptr<IndexEditor> make_mysql_index_editor(Dialect& connection);

}  // namespace rowcast::sql
