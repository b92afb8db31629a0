#include "rowcast/delivery/destination.h"

#include "rowcast/destinations/file/file_producer.h"
#include "rowcast/destinations/kind.h"

namespace rowcast {
namespace {

class StdoutDestination final : public Destination {
 public:
  explicit StdoutDestination(const Options& /*options*/) {}

  [[nodiscard]] std::string describe() const override { return "stdout"; }
  [[nodiscard]] Requirements requirements() const override { return {}; }
  void check(Findings& findings) const override { findings.pass("destination", "Messages go to stdout."); }

  [[nodiscard]] std::unique_ptr<Producer> open(ProducerSetup setup) override {
    return make_stdout_producer(std::move(setup.format), setup.memory_limit);
  }
};

}  // namespace

DestinationFactory stdout_factory() { return {.configure = construct<StdoutDestination>}; }

}  // namespace rowcast
