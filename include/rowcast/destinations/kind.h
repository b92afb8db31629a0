#pragma once
#include <memory>
#include <string_view>
#include <vector>

#include "rowcast/options/options.h"

// What the folder src/destinations/NAME gives the registry. It defines two functions in this namespace:
//
//   DestinationKind NAME_kind();        // In options.cpp, which every build compiles.
//   DestinationFactory NAME_factory();  // In another file, which a build may leave out.
namespace rowcast {

class Destination;
class Input;
struct BrokerUrl;
struct InputConfig;

// Without it the daemon says "producer=NAME needs WHAT. Add --OPTION=EXAMPLE."
struct RequiredOption {
  std::string_view option;
  std::string_view what;
  std::string_view example;
};

// What users see of a destination. It needs none of its libraries, so every build has the same options.
struct DestinationKind {
  std::string_view manual_name;  // As in "delivers to a file". If it is empty, the man page omits it.
  OptionGroup options;
  std::vector<RequiredOption> required;
  bool offers_exactly_once = false;  // Every other destination refuses that option.

  // For a broker that `read` and `apply` can read from.
  std::vector<std::string_view> input_schemes;  // Messages show the first.
  std::string_view login_options;               // They are named to a user who puts a login into the URL.
};

struct DestinationFactory {
  // The required options are there. Throws Error for options that do not fit together, and does no I/O.
  std::unique_ptr<Destination> (*configure)(const Options&) = nullptr;
  // Needed if the kind has input schemes.
  std::unique_ptr<Input> (*open_input)(const BrokerUrl&, const InputConfig&, const Options&) = nullptr;
};

// The `configure` of a destination whose constructor takes the options.
template <typename ConcreteDestination>
std::unique_ptr<Destination> construct(const Options& options) {
  return std::make_unique<ConcreteDestination>(options);
}

}  // namespace rowcast
