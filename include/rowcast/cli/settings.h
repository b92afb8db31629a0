#pragma once
#include <vector>

#include "rowcast/cli/options.h"
#include "rowcast/destinations/kafka/kafka_producer.h"
#include "rowcast/formats/output_config.h"
#include "rowcast/mysql/connection.h"

// The options as each module takes them. Each function throws Error for options that do not fit
// together, and may log warnings, so call it once.
namespace rowcast {

OutputConfig output_config(const Options& options);

// The servers to read from, in the order to try them. Never empty.
std::vector<Endpoint> source_endpoints(const Options& options);
// The same for state in MySQL.
std::vector<Endpoint> state_endpoints(const Options& options);
std::optional<Endpoint> schema_endpoint(const Options& options);

// The state directory, where there is one to write to.
std::string spill_directory(const Options& options);

KafkaConfig kafka_config(const Options& options);
// The tenant and namespace, if given.
std::string pulsar_topic_prefix(const Options& options);

}  // namespace rowcast
