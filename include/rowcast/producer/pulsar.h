#pragma once
#include "rowcast/broker/pulsar_client.h"
#include "rowcast/format/format.h"
#include "rowcast/producer/producer.h"

namespace rowcast {

struct PulsarConfig {
  PulsarSettings settings;
  std::string topic_prefix;  // Such as persistent://tenant/namespace/.
  std::string client_id;
  std::string shape;  // Differs whenever the options may give other messages or partitions.
};

// `format` must route its messages.
std::unique_ptr<Producer> make_pulsar_producer(const PulsarConfig& config, std::unique_ptr<Format> format);

}  // namespace rowcast
