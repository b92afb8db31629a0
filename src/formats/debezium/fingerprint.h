#pragma once
#include <string>
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast::debezium {

// These implement the methods of Format, for values with or without their schema.
std::string fingerprint(std::string_view value);
LineKind kind_of(std::string_view value);

}  // namespace rowcast::debezium
