#include "rowcast/pipeline/daemon.h"

#include "checkpoint/start.h"
#include "streaming.h"

namespace rowcast {

void run_daemon(const DaemonConfig& config, Source& source, StateStore& store, const Outlet& outlet,
                Controls& controls, PipelineMetrics& metrics) {
  DestinationState destination{.is_copy = outlet.requirements.payload == Payload::kRows};
  if (const auto stored = outlet.producer.stored_checkpoint())
    destination.checkpoint = deserialize_checkpoint(*stored);
  stream_changes(config, find_start(config, source, store, destination), source, store, outlet, controls,
                 metrics);
}

}  // namespace rowcast
