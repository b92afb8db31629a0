#pragma once
#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "kafka_handle.h"
#include "rowcast/delivery/delivery_config.h"

namespace rowcast {

struct KafkaConfig {
  std::map<std::string, std::string> settings;  // The kafka.* options, without that prefix.
  std::string client_id;
  bool exactly_once = false;
  delivery::DeliveryConfig delivery;
};

}  // namespace rowcast

namespace rowcast::kafka {

// The least transaction timeout that librdkafka takes.
inline constexpr std::chrono::milliseconds kShortestTransaction{1'000};

// The user's kafka.* options, checked and completed with safe defaults.
struct Settings {
  Properties connection;  // How to reach and log in to the cluster.
  Properties producer;    // How to send to it.
  Properties consumer;    // How to read from it.

  std::string transactional_id;  // Empty without exactly_once.
  std::chrono::milliseconds transaction_timeout{60'000};
  bool compressed = false;
  std::size_t batch_bytes = 1'000'000;
  // The broker is the judge of a message's size, up to the largest request that it reads by default.
  std::size_t message_bytes = 100'000'000;
  delivery::DeliveryConfig delivery;  // The user's, as far as no kafka.* option lowers it.
  std::chrono::milliseconds partition_count_age{5'000};
  std::chrono::milliseconds missing_topic_wait{10'000};

  std::vector<std::string> warnings;
};

// Takes the Java client's names and librdkafka's own. Throws Error for a setting that cannot be honoured.
Settings translate_settings(const KafkaConfig& config);
// Translates them for a client that only needs to reach the cluster and log in.
Properties connection_properties(const std::map<std::string, std::string>& options);
// Translates them for a client that reads messages.
Properties consumer_properties(const std::map<std::string, std::string>& options);

}  // namespace rowcast::kafka
