#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind none_kind() { return {}; }

}  // namespace rowcast
