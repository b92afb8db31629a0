#pragma once
#include "../migrations/in_place_editor.h"

namespace rowcast::sql {

std::unique_ptr<TableEditor> make_sqlite_editor(InPlaceDialect& dialect);

}  // namespace rowcast::sql
