#pragma once
#include "rowcast/delivery/producer.h"
#include "rowcast/destinations/sql/copy.h"

namespace rowcast::sql {

struct Cadence {
  std::uint64_t batch_rows = 0;
  std::chrono::milliseconds timeout{0};
};

// After TargetLost, make another and start from its checkpoint.
std::unique_ptr<Producer> make_producer(const CopyConfig& config, Cadence cadence);

// Names the metadata table's entry for a daemon's checkpoint.
inline std::string checkpoint_entry(const std::string& client_id) { return "checkpoint:" + client_id; }

}  // namespace rowcast::sql
