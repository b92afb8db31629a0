#include "cascade_order.h"

#include <algorithm>

namespace rowcast {

bool CascadeOrder::note(Arrival arrival, TimesByStream& alike, const TimesByStream& others) {
  auto latest = alike.find(arrival.stream);
  if (latest == alike.end()) latest = alike.emplace(arrival.stream, arrival.microseconds).first;
  latest->second = std::max(latest->second, arrival.microseconds);
  return std::ranges::all_of(others, [&](const auto& other) {
    return other.first == arrival.stream || other.second < arrival.microseconds;
  });
}

}  // namespace rowcast
