#pragma once
#include "rowcast/replicator/pipeline_config.h"
#include "saved_state.h"

namespace rowcast {

// A destination keeps one checkpoint for each client_id. One that this state did not write is either this
// pipeline's, from a state that has been lost, or another pipeline's. Going on from another's would move it
// past changes that the other has yet to deliver, so this throws Error for that, unless init_position names
// the position to go on from.
void claim_checkpoint(Checkpoint& kept, const std::optional<SavedState>& local, const DaemonConfig& config);

}  // namespace rowcast
