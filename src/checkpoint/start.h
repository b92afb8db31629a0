#pragma once
#include "rowcast/mysql/source.h"
#include "rowcast/replicator/pipeline_config.h"
#include "saved_state.h"

namespace rowcast {

struct DestinationState {
  std::optional<Checkpoint> checkpoint;  // The one that the destination stores.
  bool is_copy = false;  // It holds tables, which lack all earlier changes if it has no checkpoint.
};

// Decides where the daemon starts, connects to a server that has that position, and saves it. The first of
// these that exists counts:
//  1. an init_position that has not been applied before;
//  2. the local checkpoint, if an operator has moved it since the destination stored its own;
//  3. the destination's checkpoint;
//  4. the local checkpoint;
//  5. the position that Maxwell has left;
//  6. the end of the binlog.
SavedState find_start(const DaemonConfig& config, Source& source, StateStore& store,
                      const DestinationState& destination);

}  // namespace rowcast
