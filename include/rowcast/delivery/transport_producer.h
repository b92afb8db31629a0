#pragma once
#include <memory>

#include "rowcast/delivery/delivery_config.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/transport.h"
#include "rowcast/formats/format.h"

namespace rowcast::delivery {

// Makes the producer of any broker: an outbox that the pipeline fills, and a sender thread that empties it
// into the transport. `format` must route its messages, and outlives the transport.
std::unique_ptr<Producer> make_transport_producer(DeliveryConfig config, std::unique_ptr<Transport> transport,
                                                  std::unique_ptr<Format> format);

}  // namespace rowcast::delivery
