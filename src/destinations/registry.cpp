#include "rowcast/destinations/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace rowcast {
namespace {

[[noreturn]] void refuse_exactly_once() {
  std::vector<std::string_view> names;
  for (const RegisteredDestination& destination : registered_destinations()) {
    if (destination.kind.offers_exactly_once) names.push_back(destination.name);
  }
  throw Error("exactly_once needs producer={}. Remove it; producer=file writes each change once anyway.",
              fmt::join(names, " or "));
}

}  // namespace

Error left_out_error(std::string_view what, std::string_view destination) {
  std::string setting = fmt::format("ROWCAST_{}", destination);
  for (char& c : setting) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return Error("{0} is not in this build of rowcast, which was made with -D{1}=OFF. Build it with -D{1}=ON.",
               what, setting);
}

std::unique_ptr<Destination> configure_destination(const Options& options) {
  const std::string name = options.text("producer");
  const auto all = registered_destinations();
  const RegisteredDestination& chosen = *std::ranges::find(all, name, &RegisteredDestination::name);
  if (!chosen.factory) throw left_out_error("producer=" + name, name);
  for (const RequiredOption& required : chosen.kind.required) {
    if (!options.given(required.option))
      throw Error("producer={} needs {}. Add --{}={}.", name, required.what, required.option,
                  required.example);
  }
  if (options.flag("exactly_once") && !chosen.kind.offers_exactly_once) refuse_exactly_once();
  auto destination = chosen.factory->configure(options);
  if (options.flag("replay") && destination->requirements().stores_checkpoint)
    throw Error("replay saves no position, and producer={} saves it with the rows. Leave out replay.", name);
  return destination;
}

std::vector<BrokerReader> broker_readers(const Options& options) {
  std::vector<BrokerReader> readers;
  for (const RegisteredDestination& destination : registered_destinations()) {
    if (destination.kind.input_schemes.empty()) continue;
    const auto open = [&destination, options](const BrokerUrl& url, const InputConfig& config) {
      if (!destination.factory)
        throw left_out_error(fmt::format("input={}://", url.scheme), destination.name);
      return destination.factory->open_input(url, config, options);
    };
    readers.push_back({destination.kind.input_schemes, destination.kind.login_options, open});
  }
  return readers;
}

}  // namespace rowcast
