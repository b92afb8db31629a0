#pragma once
#include "checkpoint/saved_state.h"
#include "rowcast/pipeline/daemon.h"

namespace rowcast {

// The daemon's run once its start is found. `source` is connected, and is connected again after each loss.
void stream_changes(const DaemonConfig& config, SavedState start, BinlogSource& source, StateStore& store,
                    const Outlet& outlet, Controls& controls, PipelineMetrics& metrics);

}  // namespace rowcast
