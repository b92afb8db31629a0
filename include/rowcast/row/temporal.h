#pragma once
#include <cstddef>
#include <cstdint>

#include "rowcast/row/plan.h"

namespace rowcast {

// The parts of a date, a time or both, as stored: a date may be partly zero or not exist.
struct Temporal {
  std::uint32_t year = 0;
  std::uint32_t month = 0;
  std::uint32_t day = 0;
  std::uint32_t hour = 0;
  std::uint32_t minute = 0;
  std::uint32_t second = 0;
  std::uint32_t microsecond = 0;
  bool negative = false;

  bool operator==(const Temporal&) const = default;
};

// The size of a value in any temporal encoding.
std::size_t temporal_bytes(Encoding encoding, std::size_t scale);

// Each may touch 8 bytes past the value, and throws DecodeError for a part out of range.
Temporal read_date(const std::uint8_t* data);
Temporal read_time(const ColumnPlan& column, const std::uint8_t* data);
// Reads a DATETIME, or a TIMESTAMP in UTC.
Temporal read_date_time(const ColumnPlan& column, const std::uint8_t* data);

// The forms that MySQL keeps inside JSON.
Temporal unpack_time(std::int64_t packed);
Temporal unpack_date_time(std::int64_t packed);

// The server's text, with `scale` digits of fraction. Each may overwrite 8 bytes past the end that it
// returns.
char* write_date(const Temporal& value, char* out);
char* write_time(const Temporal& value, std::size_t scale, char* out);
char* write_date_time(const Temporal& value, std::size_t scale, char* out);

}  // namespace rowcast
