#pragma once
#include <memory>
#include <string>

#include "kafka_settings.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/formats/format.h"

namespace rowcast {

// The command that grants the transactional id and the topic of the checkpoint.
std::string kafka_acls_for_exactly_once(const KafkaConfig& config);

// `format` must route its messages. Throws Error for a setting that cannot be honoured.
std::unique_ptr<Producer> make_kafka_producer(const KafkaConfig& config, std::unique_ptr<Format> format);

}  // namespace rowcast
