#include "rowcast/input/input.h"

#include "rowcast/cli/settings.h"
#include "rowcast/destinations/registry.h"

namespace rowcast {

InputConfig input_config(const Options& options, AtEndOfTopic by_default) {
  InputConfig config{
      .url = options.text("input"), .skips_gaps = options.flag("skip"), .brokers = broker_readers(options)};
  if (config.url.empty()) throw Error("Name what to read: --input={}.", input_forms(config.brokers));
  const bool waits = options.given("stop_at_end")
                         ? !options.flag("stop_at_end")
                         : by_default == AtEndOfTopic::kWait && is_broker_url(config.url);
  config.follows = options.flag("follow") || waits;
  return config;
}

}  // namespace rowcast
