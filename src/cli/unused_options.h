#pragma once
#include "rowcast/delivery/requirements.h"
#include "rowcast/options/loading.h"

// Options that are accepted, but that this command, destination or format will not use.
namespace rowcast {

// Throws Error if one of them would have hidden something. `payload` is what the daemon's destination takes.
void refuse_unused_hiding(const LoadedOptions& loaded, Payload payload);

// The options of producers that rowcast lacks go unused. Throws Error if one seems meant to hide something,
// and warns if they are the only sign of where the user wants the changes to go.
void review_options_of_missing_producers(const LoadedOptions& loaded);

}  // namespace rowcast
