#pragma once
#include "rowcast/state/state_store.h"
#include "state_connection.h"

namespace rowcast {

// Reads what Maxwell has left of the client in `database`, once that Maxwell has stopped. A read-only config
// takes nothing over, so it does not wait.
std::optional<MaxwellPosition> take_over_from_maxwell(const StateConfig& config, const std::string& database,
                                                      const MaxwellQuery& query);

// Whether Maxwell keeps a position of the client in `database`.
bool has_maxwell_position(StateConnection& sql, const std::string& database, const std::string& client_id);

// Returns the client's bootstrap requests that Maxwell has not completed.
std::vector<SnapshotRequest> open_maxwell_requests(const StateConfig& config, const std::string& database);

}  // namespace rowcast
