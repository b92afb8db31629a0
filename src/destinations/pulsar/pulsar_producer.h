#pragma once
#include "pulsar_client.h"
#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

namespace rowcast {

struct PulsarConfig {
  PulsarSettings settings;
  std::string topic_prefix;  // Such as persistent://tenant/namespace/.
  std::string client_id;
  std::string shown_url;  // It holds no password.
  delivery::DeliveryConfig delivery;
};

// `format` must route its messages.
std::unique_ptr<Producer> make_pulsar_producer(PulsarConfig config, std::unique_ptr<Format> format);

}  // namespace rowcast
