#pragma once
#include <future>
#include <thread>

#include "rowcast/replicator/metrics.h"

namespace rowcast::monitor {

using Clock = PipelineMetrics::Clock;

// How the delivered position stands to the server's binlog.
struct LagSample {
  Clock::time_point answered = Clock::now();
  std::string failure;  // Of the last look since then.
  std::optional<Clock::time_point> first_asked;
  // All that the binlog held at this time has been delivered.
  std::optional<Clock::time_point> in_step;
  // No change that is still to be delivered is older than this.
  std::optional<Clock::time_point> waiting_since;
  std::uint64_t bytes_behind = 0;
  std::optional<std::chrono::seconds> until_purge;
};

// Asks the server for the end of its binlog once a second, on a connection of its own: the stream cannot tell
// an idle source from a frozen one, nor how much lies behind a full queue.
class SourceProbe {
 public:
  SourceProbe(std::shared_ptr<const PipelineMetrics> pipeline, std::string state_database);
  ~SourceProbe();

  [[nodiscard]] LagSample lag_sample() const;

 private:
  class Work;

  std::shared_ptr<Work> work_;
  std::future<void> ended_;
  std::thread thread_;
};

}  // namespace rowcast::monitor
