#pragma once
#include <cstdint>
#include <string>
#include <unordered_map>

#include "client.h"

namespace rowcast::kafka {

struct Topic {
  rd_kafka_topic_t* handle = nullptr;
  std::int32_t partitions = 0;
  std::int32_t replicas = 0;  // This is the count of its first partition.

  [[nodiscard]] std::int32_t partition_of(std::int32_t hash) const { return std::abs(hash % partitions); }
};

// The topics that one client writes to, with their partition counts.
class Topics {
 public:
  Topics(Client& client, const Settings& settings) : client_(client), settings_(settings) {}

  // Waits for the broker, which may create the topic. Throws Error if it does not.
  [[nodiscard]] Topic& find(const std::string& name);
  // Learns of added partitions, if it has been a while and a broker answers.
  void refresh();

 private:
  Client& client_;
  const Settings& settings_;
  std::unordered_map<std::string, Topic> topics_;
  Clock::time_point refreshed_ = Clock::now();
};

// Asks about one topic, or else all that the client uses. Returns null if no broker answers in time.
Metadata fetch_metadata(Client& client, rd_kafka_topic_t* topic, int timeout_ms);

// Returns 0 for a topic that does not exist or is hidden from the account. A consumer creates none by asking.
std::int32_t count_partitions(Client& consumer, const std::string& name);

// Returns once a broker has answered, with the number of brokers that are up.
int await_cluster(Client& client);

}  // namespace rowcast::kafka
