#pragma once
#include <functional>
#include <map>

#include "client.h"
#include "offsets.h"

namespace rowcast::kafka {

enum class Isolation { kCommitted, kUncommitted };

// Reads given ranges of partitions, without a consumer group.
class RangeReader {
 public:
  using Visitor = std::function<void(const Partition&, const rd_kafka_message_t&)>;

  RangeReader(const Settings& settings, ClientMonitor& monitor, Isolation isolation);

  [[nodiscard]] Client& client() { return client_; }

  // Visits the records that are still there, in order within each partition. Each range must end below the
  // stable offset for committed records, and below the high watermark otherwise. Throws Denied.
  void read(const std::map<Partition, OffsetRange>& ranges, const Visitor& visit);

 private:
  Client client_;
};

}  // namespace rowcast::kafka
