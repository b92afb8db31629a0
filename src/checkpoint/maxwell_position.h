#pragma once
#include "replicator/search/locate.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/state_store.h"

namespace rowcast {

// Where Maxwell would have gone on, less the transaction that it would have repeated.
Location locate_inherited(Source& source, const MaxwellPosition& maxwell);

// Puts the server's own definitions, which are exact, in the place of those that Maxwell kept for `position`.
// Of a table that has been altered since, it takes the columns that no statement has named.
void complete_inherited(Source& source, const Filter& filter, const Position& position, Schema& schema);

}  // namespace rowcast
