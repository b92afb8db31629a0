#include "pulsar_producer.h"

#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/sender.h"
#include "transport.h"

namespace rowcast {
namespace {

// The pipeline's end only fills the outbox. The sender thread does all the talking.
class PulsarProducer final : public MessageProducer {
 public:
  PulsarProducer(PulsarConfig config, std::unique_ptr<Format> format)
      : format_(std::move(format)),
        config_(std::move(config)),
        transport_(config_, *format_),
        outbox_(delivery::Sender::outbox_bytes(config_.delivery)),
        sender_(config_.delivery, transport_, *format_, outbox_) {}

  void resume(std::string_view resume_token) override { transport_.resume(resume_token); }

  void flush() override { outbox_.throw_if_failed(); }

  Acknowledgement commit(std::string_view /*checkpoint*/) override {
    flush();
    return {transport_.next_mark(),
            [this, ticket = outbox_.last_ticket()] { outbox_.await_release(ticket); }};
  }

  void send(MessageBatch& batch) override { outbox_.push_messages(batch); }

 private:
  const std::unique_ptr<Format> format_;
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
