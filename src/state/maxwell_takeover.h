#pragma once
#include "rowcast/state/state_store.h"
#include "state_connection.h"

namespace rowcast {

// What Maxwell has left of the client in `database`, read once that Maxwell has stopped. With a config that
// is read-only nothing is taken over, so it is read at once.
std::optional<Inheritance> take_over_from_maxwell(const StateConfig& config, const std::string& database,
                                                  const InheritanceQuery& query);

// Whether Maxwell keeps a position of the client in `database`.
bool has_maxwell_position(StateConnection& sql, const std::string& database, const std::string& client_id);

// The client's bootstrap requests that Maxwell has not completed.
std::vector<SnapshotRequest> open_maxwell_requests(const StateConfig& config, const std::string& database);

}  // namespace rowcast
