#pragma once
#include "pulsar_client.h"
#include "rowcast/input/input.h"

namespace rowcast {

// The URL takes the place of that in `settings`.
std::unique_ptr<Input> open_pulsar_input(const BrokerUrl& url, const InputConfig& config,
                                         PulsarSettings settings);

}  // namespace rowcast
