#pragma once
#include "../migrations/in_place_editor.h"
#include "rowcast/base/server_version.h"

namespace rowcast::sql {

std::unique_ptr<TableEditor> make_mysql_editor(InPlaceDialect& dialect, ServerVersion version);

}  // namespace rowcast::sql
