#pragma once
#include <librdkafka/rdkafka.h>

#include <vector>

namespace rowcast::kafka {

// Hands messages to the client in order, and sets the `err` of the first that it does not take and all after
// it. The `_private` of each is its PendingMessage.
void produce(rd_kafka_topic_t* topic, rd_kafka_t* client, std::vector<rd_kafka_message_t>& messages);

}  // namespace rowcast::kafka
