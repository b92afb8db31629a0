#pragma once
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "client.h"

namespace rowcast::kafka {

struct Partition {
  std::string topic;
  std::int32_t number = 0;

  auto operator<=>(const Partition&) const = default;
};

// Both ends belong to it.
struct OffsetRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// The offsets of one producer's records in a partition, as rising ranges. It is never empty in
// OffsetsByPartition.
class OwnOffsets {
 public:
  void add(OffsetRange range);
  void remove_below(std::int64_t offset);
  [[nodiscard]] bool contains(std::int64_t offset) const;
  [[nodiscard]] const std::vector<OffsetRange>& ranges() const { return ranges_; }
  [[nodiscard]] std::int64_t first() const { return ranges_.front().first; }
  [[nodiscard]] std::int64_t last() const { return ranges_.back().last; }

 private:
  std::vector<OffsetRange> ranges_;
};

using OffsetsByPartition = std::map<Partition, OwnOffsets>;

void add_offsets(const OffsetsByPartition& later, OffsetsByPartition& to);
std::string encode_offsets(const OffsetsByPartition& offsets);
// Throws Error for text that encode_offsets() has not made.
OffsetsByPartition decode_offsets(std::string_view text);

template <typename Map>
std::vector<Partition> partitions_in(const Map& map) {
  std::vector<Partition> partitions;
  for (const auto& entry : map) partitions.push_back(entry.first);
  return partitions;
}

enum class Watermark {
  kLogStart,
  kStable,  // The oldest open transaction begins here. Consumers of committed messages read no further.
  kHigh,
};
using Watermarks = std::map<Partition, std::int64_t>;

// Asks once, and leaves out the partitions for which no answer comes in time.
Watermarks try_watermarks(Client& client, const std::vector<Partition>& partitions, Watermark kind,
                          int timeout_ms);
// Waits until it has them all.
Watermarks watermarks(Client& client, const std::vector<Partition>& partitions, Watermark kind);

}  // namespace rowcast::kafka
