#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind stdout_kind() { return {.manual_name = "stdout"}; }

}  // namespace rowcast
