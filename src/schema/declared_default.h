#pragma once
#include "ddl.h"

namespace rowcast {

// Gives the column the default that `spec` declares, as that server reads it.
void set_default(Column& column, const ColumnSpec& spec, const ServerVersion& server);

}  // namespace rowcast
