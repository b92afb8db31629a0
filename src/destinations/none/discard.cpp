#include "rowcast/destinations/none/discard.h"

#include "rowcast/delivery/message_producer.h"

namespace rowcast {
namespace {

class DiscardingProducer final : public MessageProducer {
 public:
  using MessageProducer::MessageProducer;

  Receipt seal(std::string_view /*checkpoint*/) override { return {}; }

 private:
  void deliver(MessageBatch& /*batch*/) override {}
};

}  // namespace

std::unique_ptr<Producer> make_discarding_producer(std::unique_ptr<Format> format) {
  return std::make_unique<DiscardingProducer>(std::move(format));
}

}  // namespace rowcast
