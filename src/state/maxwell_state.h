#pragma once
#include "rowcast/state/state_store.h"
#include "state_connection.h"

namespace rowcast {

// Reads the tables that Maxwell keeps in `database`, and writes nothing. The result is empty if they have no
// position of the client.
std::optional<MaxwellPosition> read_maxwell_state(StateConnection& sql, const std::string& database,
                                                  const std::string& client_id, const MaxwellQuery& query);

}  // namespace rowcast
