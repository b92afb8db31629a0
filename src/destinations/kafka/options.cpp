#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind kafka_kind() {
  using namespace declare;
  const std::vector<OptionSpec> options = {
      only(kDaemon, text("kafka.bootstrap.servers", "HOST:PORT,...", "", "The brokers.")),
      only(kTopics,
           text("kafka.", "VALUE", "", "A setting of the Kafka client, such as kafka.compression.type.")),
  };
  return {.manual_name = "Kafka",
          .options = {"kafka", "Kafka, topics and keys", options},
          .required = {{"kafka.bootstrap.servers", "brokers", "HOST:PORT"}},
          .offers_exactly_once = true,
          .input_schemes = {"kafka"},
          .login_options = "kafka.sasl.username and kafka.sasl.password"};
}

}  // namespace rowcast
