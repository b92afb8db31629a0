#pragma once

namespace rowcast {

// The branches of a value's union in config/record.avsc, as the byte that is written for each.
enum AvroBranch : char { kAvroNull = 0, kAvroLong = 2, kAvroDouble = 4, kAvroBytes = 6, kAvroString = 8 };

}  // namespace rowcast
