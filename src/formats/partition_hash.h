#pragma once
#include <cstdint>
#include <string_view>

#include "rowcast/formats/output_config.h"

namespace rowcast {

// Maxwell's hash of a partition string, which is UTF-8.
std::int32_t partition_hash(PartitionHash kind, std::string_view text);

// What Kafka's Java client partitions a key by when it is left to choose. Never negative.
std::int32_t kafka_key_hash(std::string_view key);

}  // namespace rowcast
