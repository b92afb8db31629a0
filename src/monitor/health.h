#pragma once
#include <string>

#include "source_probe.h"

namespace rowcast::monitor {

// Each fault is empty, or names its cause and where to look.
struct Health {
  std::string source_fault;
  std::string destination_fault;
  std::chrono::milliseconds lag{0};

  [[nodiscard]] bool is_good() const { return source_fault.empty() && destination_fault.empty(); }
  [[nodiscard]] const std::string& fault() const {
    return destination_fault.empty() ? source_fault : destination_fault;
  }
};

// For how long the replicator has stood still, or waited for the destination.
Clock::duration stall_of(const PipelineMetrics& pipeline, const PipelineMetrics::State& state);
inline constexpr std::chrono::seconds kLongestStall{20};

Health judge(const PipelineMetrics& pipeline, const PipelineMetrics::State& state,
             const LagSample& lag_sample);

std::string_view phase_name(PipelineMetrics::Phase phase);

}  // namespace rowcast::monitor
