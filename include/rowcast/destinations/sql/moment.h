#pragma once
#include <chrono>
#include <cstdint>

#include "rowcast/row/row_map.h"

namespace rowcast::sql {

// The daemon's versions are multiples of this, which leaves room between two changes for those of a repair.
constexpr std::uint64_t kVersionStep = 1024;

// Where a change stands in its writer's order, and when it took effect at the source.
struct Moment {
  std::uint64_t version = 0;      // This is the writer's own number, without a table's offset.
  std::int64_t microseconds = 0;  // They count from 1970, in UTC.
};

// Returns the moment of the daemon's change with that `xoffset`.
inline Moment moment_of(const Envelope& envelope, std::uint64_t xoffset = 0) {
  return {(envelope.first_seqno + xoffset + 1) * kVersionStep, envelope.effective_time_us};
}

// This is the time of a change for which the source has told none.
inline std::int64_t clock_microseconds() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
}

}  // namespace rowcast::sql
