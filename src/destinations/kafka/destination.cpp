#include "rowcast/delivery/destination.h"

#include <algorithm>

#include "check.h"
#include "kafka_input.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/delivery/delivery_options.h"
#include "rowcast/delivery/transport_producer.h"
#include "rowcast/destinations/kind.h"
#include "transport.h"

namespace rowcast {
namespace {

std::unique_ptr<Input> read_kafka(const BrokerUrl& url, const InputConfig& config, const Options& options) {
  return open_kafka_input(url, config, options.under("kafka."));
}

class KafkaDestination final : public Destination {
 public:
  explicit KafkaDestination(Options options) : options_(std::move(options)) {
    if (options_.flag("replay") && options_.flag("exactly_once"))
      throw Error("replay saves no position, and exactly_once saves it in Kafka. Leave out one of them.");
  }

  [[nodiscard]] std::string describe() const override {
    return "Kafka at " + options_.text("kafka.bootstrap.servers");
  }

  [[nodiscard]] Requirements requirements() const override {
    Requirements needs{.routing = routing(), .stores_checkpoint = options_.flag("exactly_once")};
    if (needs.stores_checkpoint)
      needs.checkpoint_interval = std::min(std::chrono::milliseconds(1'000), transaction_timeout() / 8);
    return needs;
  }

  void check(Findings& findings) const override {
    kafka::check_cluster(client_config(), delivery::topic_templates(options_, routing()), findings);
  }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    KafkaConfig config = client_config();
    config.delivery.on_given_up = std::move(setup.on_given_up);
    config.delivery.spill_directory = std::move(setup.spill_directory);
    const kafka::Settings settings = kafka::translate_settings(config);
    for (const std::string& warning : settings.warnings) log::warn("{}", warning);
    return delivery::make_transport_producer(settings.delivery, std::make_unique<kafka::Transport>(settings),
                                             std::move(setup.format));
  }

 private:
  [[nodiscard]] Routing routing() const {
    return {.topic_option = "kafka_topic",
            .topic = options_.text("kafka_topic"),
            .names = {.punctuation = "._-", .max_bytes = 249},
            .native_headers = true};
  }

  [[nodiscard]] KafkaConfig client_config() const {
    return {.settings = options_.under("kafka."),
            .client_id = options_.text("client_id"),
            .exactly_once = options_.flag("exactly_once"),
            .delivery = delivery::delivery_config(options_)};
  }

  // A value that is no number is refused later, with the other settings of the client.
  [[nodiscard]] std::chrono::milliseconds transaction_timeout() const {
    const auto given = parse_integer<std::int32_t>(options_.text("kafka.transaction.timeout.ms"));
    return given ? std::max(std::chrono::milliseconds(*given), kafka::kShortestTransaction)
                 : kafka::Settings().transaction_timeout;
  }

  Options options_;
};

}  // namespace

DestinationFactory kafka_factory() {
  return {.configure = construct<KafkaDestination>, .open_input = read_kafka};
}

}  // namespace rowcast
