#pragma once
#include "rowcast/base/error.h"

namespace rowcast {

// The destination takes no changes for now, and has undone what was not committed. The daemon discards the
// producer, pauses, opens the destination again and goes on from the checkpoint.
class DestinationLost : public Error {
 public:
  using Error::Error;

  // False if it could not be reached at all. At a first start, that is more likely a mistake than an outage.
  [[nodiscard]] virtual bool has_answered() const { return false; }
};

// The destination will not take a change, and trying again cannot help. The message is a clause without a
// full stop, to which the caller adds the remedy.
class DestinationRefused : public Error {
 public:
  using Error::Error;
};

}  // namespace rowcast
