#pragma once
#include <string>
#include <string_view>

#include "rowcast/formats/format.h"

namespace rowcast {

// A broker gets a bare datum, and a container file a block that holds one.
enum class AvroWrapping { kDatum, kBlock };

// These implement the methods of Format. A block comes without its sync marker.
std::string avro_fingerprint(std::string_view value, AvroWrapping wrapping);
LineKind avro_kind_of(std::string_view value, AvroWrapping wrapping);

}  // namespace rowcast
