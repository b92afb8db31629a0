#pragma once
#include <cstddef>

#include "rowcast/base/buffer.h"

namespace rowcast {

// The servers bound the nesting of collections only by their thread's stack, which gives a few thousand.
constexpr std::size_t kMaxGeometryDepth = 100'000;

// Appends a stored geometry (an SRID, then WKB) as WKT as the JTS library prints it. Throws DecodeError.
void append_wkt(Bytes stored, Buffer& out);

}  // namespace rowcast
