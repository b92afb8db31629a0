#include "rowcast/delivery/destination.h"

#include "rowcast/destinations/kind.h"
#include "rowcast/destinations/none/discard.h"

namespace rowcast {
namespace {

class NoneDestination final : public Destination {
 public:
  explicit NoneDestination(const Options& /*options*/) {}

  [[nodiscard]] std::string describe() const override { return "nowhere"; }
  [[nodiscard]] Requirements requirements() const override { return {}; }
  void check(Findings& findings) const override { findings.pass("destination", "Messages go to nowhere."); }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    return make_discarding_producer(std::move(setup.format));
  }
};

}  // namespace

DestinationFactory none_factory() { return {.configure = construct<NoneDestination>}; }

}  // namespace rowcast
