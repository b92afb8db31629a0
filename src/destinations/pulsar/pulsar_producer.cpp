#include "pulsar_producer.h"

#include "rowcast/delivery/message_producer.h"
#include "rowcast/delivery/sender.h"
#include "transport.h"

namespace rowcast {
namespace {

// The replicator's end only fills the outbox. The sender thread does all the talking.
class PulsarProducer final : public MessageProducer {
 public:
  PulsarProducer(PulsarConfig config, std::unique_ptr<Format> messages)
      : MessageProducer(std::move(messages)),
        config_(std::move(config)),
        transport_(config_, format()),
        outbox_(delivery::Sender::outbox_bytes(config_.delivery)),
        sender_(config_.delivery, transport_, format(), outbox_) {}

  void resume(std::string_view mark) override { transport_.resume(mark); }

  void flush() override {
    MessageProducer::flush();
    outbox_.throw_if_failed();
  }

  Receipt seal(std::string_view /*checkpoint*/) override {
    flush();
    return {transport_.next_mark(),
            [this, ticket = outbox_.last_ticket()] { outbox_.await_release(ticket); }};
  }

 private:
  void deliver(MessageBatch& batch) override { outbox_.push_messages(batch); }

  const PulsarConfig config_;
  pulsar::Transport transport_;
  delivery::Outbox outbox_;
  delivery::Sender sender_;
};

}  // namespace

std::unique_ptr<Producer> make_pulsar_producer(PulsarConfig config, std::unique_ptr<Format> format) {
  return std::make_unique<PulsarProducer>(std::move(config), std::move(format));
}

}  // namespace rowcast
