#pragma once
#include "rowcast/cli/output.h"
#include "rowcast/pipeline/daemon.h"

namespace rowcast {

// All of a daemon that depends on the filter, and is built anew when that changes.
struct Stream {
  explicit Stream(Options given);

  Options options;
  DaemonConfig config;
  Output output;
};

// Runs the daemon, and starts it again from the destination's checkpoint whenever that is lost.
void run_through_outages(Stream& stream, Source& source, StateStore& store, Controls& controls,
                         PipelineMetrics& metrics);

}  // namespace rowcast
