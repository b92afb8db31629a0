#pragma once
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rowcast/base/error.h"
#include "rowcast/delivery/destination.h"
#include "rowcast/destinations/kind.h"
#include "rowcast/input/input.h"

namespace rowcast {

struct RegisteredDestination {
  std::string_view name;  // Its folder, and its value of the option `producer`.
  DestinationKind kind;
  std::optional<DestinationFactory> factory;  // Empty if this build has left it out.
};

// In the order of src/destinations/CMakeLists.txt, from which the build generates this function.
std::span<const RegisteredDestination> registered_destinations();

// Makes the destination that `producer` chooses. Throws Error if the options do not describe it, or if this
// build has left it out.
std::unique_ptr<Destination> configure_destination(const Options& options);

// The brokers that `read` and `apply` can read from.
std::vector<BrokerReader> broker_readers(const Options& options);

// The error for something, such as "rowcast apply", that needs a destination which this build has left out.
Error left_out_error(std::string_view what, std::string_view destination);

}  // namespace rowcast
