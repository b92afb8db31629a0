#include "rowcast/delivery/destination.h"

#include <fmt/format.h>

#include "pulsar_input.h"
#include "rowcast/delivery/delivery_options.h"
#include "rowcast/delivery/transport_producer.h"
#include "rowcast/destinations/kind.h"
#include "transport.h"

namespace rowcast {
namespace {

PulsarSettings pulsar_settings(const Options& options) {
  refuse_login_in_url("pulsar_url", options.text("pulsar_url"), "pulsar_token");
  return {.url = options.text("pulsar_url"),
          .token = options.text("pulsar_token"),
          .tls_ca = options.text("pulsar_tls_ca"),
          .checks_host_name = options.flag("pulsar_tls_verify_hostname")};
}

std::unique_ptr<Input> read_pulsar(const BrokerUrl& url, const InputConfig& config, const Options& options) {
  return open_pulsar_input(url, config, pulsar_settings(options));
}

void check_pulsar(const PulsarSettings& settings, const std::string& topic, Findings& findings) {
  const auto client = connect_to_pulsar(settings);
  const std::size_t placeholder = topic.find("%{");
  const auto reach = [&] {
    if (placeholder != std::string::npos) {
      (void)client->partitions_of(topic.substr(0, placeholder) + "check");
      return findings.pass("destination",
                           fmt::format("Pulsar answers about {}. Writing depends on each topic.", topic));
    }
    (void)client->send_to(topic, "");
    findings.pass("destination", fmt::format("Pulsar takes a producer on {}.", topic));
  };
  findings.attempt(
      "destination", reach,
      "Check pulsar_url and pulsar_token, that the namespace exists, and that the role may produce to it.");
}

class PulsarDestination final : public Destination {
 public:
  explicit PulsarDestination(Options options) : options_(std::move(options)) {}

  [[nodiscard]] std::string describe() const override { return "Pulsar at " + shown_url(); }
  [[nodiscard]] Requirements requirements() const override { return {.routing = routing()}; }

  void check(Findings& findings) const override {
    check_pulsar(pulsar_settings(options_), delivery::topic_templates(options_, routing()).front(), findings);
  }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    auto transport = std::make_unique<pulsar::Transport>(
        pulsar::Config{pulsar_settings(options_), routing().topic_prefix, options_.text("client_id"),
                       shown_url(), retention()},
        *setup.format);
    return delivery::make_transport_producer(
        delivery::delivery_config(options_, std::move(setup.on_given_up)), std::move(transport),
        std::move(setup.format));
  }

 private:
  [[nodiscard]] std::chrono::milliseconds retention() const {
    return std::chrono::milliseconds(options_.number("pulsar_retention_ms"));
  }

  [[nodiscard]] std::string shown_url() const {
    const std::string url = options_.text("pulsar_url");
    return url.substr(url.rfind('@') + 1);
  }

  // The tenant and the namespace are the prefix. Tables get the same topic names as in Kafka.
  [[nodiscard]] Routing routing() const {
    const std::string topic = options_.text("pulsar_topic");
    const std::size_t name = topic.rfind('/') + 1;
    return {.topic_option = "pulsar_topic",
            .topic = topic.substr(name),
            .topic_prefix = topic.substr(0, name),
            .names = {.punctuation = "._-", .max_bytes = 249},
            .native_headers = true};
  }

  Options options_;
};

}  // namespace

DestinationFactory pulsar_factory() {
  return {.configure = construct<PulsarDestination>, .open_input = read_pulsar};
}

}  // namespace rowcast
