#pragma once
#include <map>
#include <string>

#include "rowcast/input/input.h"

namespace rowcast {

// `settings` are the kafka.* options, without that prefix.
std::unique_ptr<Input> open_kafka_input(const BrokerUrl& url, const InputConfig& config,
                                        std::map<std::string, std::string> settings);

}  // namespace rowcast
