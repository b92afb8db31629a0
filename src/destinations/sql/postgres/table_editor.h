#pragma once
#include "../migrations/in_place_editor.h"

namespace rowcast::sql {

std::unique_ptr<TableEditor> make_postgres_editor(InPlaceDialect& dialect);

}  // namespace rowcast::sql
