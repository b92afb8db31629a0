#include "topics.h"

#include <span>

#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast::kafka {

Metadata fetch_metadata(Client& client, rd_kafka_topic_t* topic, int timeout_ms) {
  const rd_kafka_metadata_t* metadata = nullptr;
  rd_kafka_metadata(client.handle(), 0, topic, &metadata, timeout_ms);
  return Metadata(metadata);
}

std::int32_t count_partitions(Client& consumer, const std::string& name) {
  std::int32_t count = 0;
  consumer.persist([&](int timeout_ms) {
    const Metadata metadata = fetch_metadata(consumer, consumer.topic(name), timeout_ms);
    if (!metadata || metadata->topic_cnt != 1) return false;
    count = metadata->topics->partition_cnt;
    return count > 0 || metadata->topics->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
           metadata->topics->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  });
  return count;
}

int await_cluster(Client& client) {
  Metadata metadata;
  client.persist(
      [&](int timeout_ms) { return (metadata = fetch_metadata(client, nullptr, timeout_ms)) != nullptr; });
  return metadata->broker_cnt;
}

Topic& Topics::find(const std::string& name) {
  Topic& topic = topics_[name];
  if (topic.partitions > 0) return topic;
  topic.handle = client_.topic(name);
  Clock::time_point missing_since = Clock::time_point::max();
  client_.persist([&](int timeout_ms) {
    const Metadata metadata = fetch_metadata(client_, topic.handle, timeout_ms);
    const bool answered = metadata && metadata->topic_cnt == 1;
    const rd_kafka_resp_err_t code = answered ? metadata->topics->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
    throw_if_denied(code, "the topic " + name);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && metadata->topics->partition_cnt > 0) {
      topic.partitions = metadata->topics->partition_cnt;
      topic.replicas = metadata->topics->partitions->replica_cnt;
    }
    // A topic that is being created is also unknown for a moment.
    if (code != RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART &&
        code != RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR) {
      missing_since = Clock::time_point::max();
    } else if (missing_since = std::min(missing_since, Clock::now());
               Clock::now() - missing_since > settings_.missing_topic_wait) {
      throw Error(
          "The Kafka topic {} does not exist and the broker has not created it ({}). Create it, or set "
          "auto.create.topics.enable=true on the broker.",
          name, rd_kafka_err2str(code));
    }
    return topic.partitions > 0;
  });
  return topic;
}

void Topics::refresh() {
  constexpr int kTimeoutMs = 2'000;
  if (Clock::now() - refreshed_ < settings_.partition_count_age) return;
  const Metadata metadata = topics_.empty() ? nullptr : fetch_metadata(client_, nullptr, kTimeoutMs);
  refreshed_ = Clock::now();
  if (!metadata) return;
  for (const rd_kafka_metadata_topic_t& seen : std::span(metadata->topics, metadata->topic_cnt)) {
    const auto known = topics_.find(seen.topic);
    if (known == topics_.end() || seen.partition_cnt <= known->second.partitions) continue;
    log::info("The Kafka topic {} now has {} partitions, so keys move between them.", seen.topic,
              seen.partition_cnt);
    known->second.partitions = seen.partition_cnt;
  }
}

}  // namespace rowcast::kafka
