#pragma once
#include <atomic>

#include "rowcast/mysql/source.h"
#include "rowcast/pipeline/outlet.h"
#include "rowcast/replicator/metrics.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// The flags that the daemon shares with the thread that takes signals.
struct Controls {
  std::atomic<bool> stop = false;
  std::atomic<bool> checkpoint = false;  // A checkpoint is wanted now, which also lets go of a rotated file.
  std::atomic<bool> restart = false;  // A stop that waits for the end of a transaction, to change the filter.
  std::atomic<bool> delivering = false;  // Until this is set, a stop has nothing to wait for.
};

// Streams the source's changes to the outlet until it is asked to stop, keeping the position in the store. It
// throws what it cannot get past by connecting again, and leaves a position from which nothing is lost.
void run_daemon(const DaemonConfig& config, Source& source, StateStore& store, const Outlet& outlet,
                Controls& controls, PipelineMetrics& metrics);

}  // namespace rowcast
