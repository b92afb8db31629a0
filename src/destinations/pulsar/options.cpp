#include "rowcast/destinations/kind.h"

namespace rowcast {

DestinationKind pulsar_kind() {
  using namespace declare;
  const std::vector<OptionSpec> options = {
      only(kDaemon, text("pulsar_url", "URL", "",
                         "The broker: pulsar://HOST:PORT, or pulsar+ssl://HOST:PORT for TLS.")),
      only(kDaemon, text("pulsar_topic", "TEMPLATE", "maxwell",
                         "As kafka_topic, and may start with persistent://TENANT/NAMESPACE/.")),
      only(kDaemon, number("pulsar_retention_ms", "604800000", 0, std::uint64_t{1} << 42,
                           "How long the subscription rowcast-retention makes the broker keep each message. "
                           "0 leaves that to the broker's own retention.")),
      only(kTopics, text("pulsar_token", "TEXT", "", "A token to log in with.")),
      only(kTopics, text("pulsar_tls_ca", "FILE", "", "The PEM certificates that TLS trusts.")),
      only(kTopics,
           flag("pulsar_tls_verify_hostname", true, "Whether the broker's certificate must name its host.")),
  };
  return {.manual_name = "Pulsar",
          .options = {"pulsar", "Pulsar", options},
          .required = {{"pulsar_url", "an address", "URL"}},
          .input_schemes = {"pulsar", "pulsar+ssl"},
          .login_options = "pulsar_token"};
}

}  // namespace rowcast
