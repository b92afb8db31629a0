#pragma once
#include "rowcast/schema/schema.h"

namespace rowcast {

using SchemaFile = Schema;

}  // namespace rowcast
