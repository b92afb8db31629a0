#pragma once
#include "rowcast/input/input.h"

namespace rowcast {

struct BrokerUrl {
  std::string server;  // With its scheme for Pulsar.
  std::string topics;
};

std::unique_ptr<Input> open_file_input(const InputConfig& config);
std::unique_ptr<Input> open_kafka_input(const BrokerUrl& url, const InputConfig& config);
std::unique_ptr<Input> open_pulsar_input(const BrokerUrl& url, const InputConfig& config);

}  // namespace rowcast
