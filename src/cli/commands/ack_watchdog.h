#pragma once
#include <chrono>
#include <optional>
#include <string>

#include "rowcast/base/ticker.h"
#include "rowcast/pipeline/daemon.h"

namespace rowcast {

// Ends the process when changes stay unacknowledged past producer_ack_timeout. A broker's sender keeps that
// limit itself. This serves the destinations whose writes cannot be broken off, such as a pipe or a database.
class AckWatchdog {
 public:
  // A `timeout` of 0 is no limit.
  AckWatchdog(std::chrono::milliseconds timeout, std::string destination, const PipelineMetrics& metrics,
              const Controls& controls);

 private:
  std::optional<Ticker> ticker_;
};

}  // namespace rowcast
