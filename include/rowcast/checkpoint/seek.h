#pragma once
#include <string>

#include "rowcast/binlog/range.h"
#include "rowcast/mysql/source.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// Moves the saved position to `target` or, with no bound, over the transaction that stopped the daemon.
// Returns an account of what that passes over.
std::string seek(StateStore& store, Source& source, const PipelineConfig& config,
                 const std::string& client_id, const Bound& target);

}  // namespace rowcast
