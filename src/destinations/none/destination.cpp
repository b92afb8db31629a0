#include "rowcast/delivery/destination.h"

#include "rowcast/destinations/kind.h"

namespace rowcast {
namespace {

class DiscardingProducer final : public MessageProducer {
 public:
  void send(MessageBatch& /*batch*/) override {}
  Acknowledgement commit(std::string_view /*checkpoint*/) override { return {}; }
};

class NoneDestination final : public Destination {
 public:
  explicit NoneDestination(const Options& /*options*/) {}

  [[nodiscard]] std::string describe() const override { return "nowhere"; }
  [[nodiscard]] Requirements requirements() const override { return {}; }
  void check(Findings& findings) const override { findings.pass("destination", "Messages go to nowhere."); }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup /*setup*/) override {
    return std::make_unique<DiscardingProducer>();
  }
};

}  // namespace

DestinationFactory none_factory() { return {.configure = construct<NoneDestination>}; }

}  // namespace rowcast
