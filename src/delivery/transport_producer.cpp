#include "rowcast/delivery/transport_producer.h"

#include <stdexcept>
#include <utility>

#include "rowcast/delivery/sender.h"

namespace rowcast::delivery {
namespace {

class TransportProducer final : public MessageProducer {
 public:
  TransportProducer(DeliveryConfig config, std::unique_ptr<Transport> transport,
                    std::unique_ptr<Format> format)
      : config_(std::move(config)),
        format_(std::move(format)),
        transport_(std::move(transport)),
        transactions_(transport_->transactions()),
        outbox_(Sender::outbox_bytes(config_)),
        sender_(config_, *transport_, *format_, outbox_) {}

  [[nodiscard]] std::optional<std::string> stored_checkpoint() override {
    if (transactions_ == nullptr) return std::nullopt;
    sender_.await_connection();
    return transactions_->first_checkpoint();
  }

  void resume(const Resumption& resumption) override { transport_->resume(resumption.token); }

  void send(MessageBatch& batch) override {
    if (batch.messages.empty())
      throw std::logic_error("a destination with a transport must declare Requirements::routing");
    uncommitted_bytes_ += batch.bytes.size();
    uncommitted_weight_ += lasting_weight(batch);
    outbox_.push_messages(batch);
  }

  void flush() override { outbox_.throw_if_failed(); }

  // One transaction fills while the one before it commits, and messages on their way need room as well.
  [[nodiscard]] Feedback take_feedback() override {
    return {.wants_commit =
                transactions_ != nullptr && (uncommitted_bytes_ >= transactions_->transaction_bytes() ||
                                             uncommitted_weight_ >= Sender::outbox_bytes(config_) / 2)};
  }

  [[nodiscard]] Acknowledgement commit(std::string_view checkpoint) override {
    flush();
    if (transactions_ != nullptr) outbox_.push_checkpoint(std::string(checkpoint));
    uncommitted_bytes_ = uncommitted_weight_ = 0;
    return {transport_->next_resume_token(),
            [this, ticket = outbox_.last_ticket()] { outbox_.await_release(ticket); }};
  }

 private:
  const DeliveryConfig config_;
  const std::unique_ptr<Format> format_;
  const std::unique_ptr<Transport> transport_;
  const Transactions* const transactions_;
  Outbox outbox_;
  Sender sender_;
  std::size_t uncommitted_bytes_ = 0;
  std::size_t uncommitted_weight_ = 0;
};

}  // namespace

std::unique_ptr<Producer> make_transport_producer(DeliveryConfig config, std::unique_ptr<Transport> transport,
                                                  std::unique_ptr<Format> format) {
  return std::make_unique<TransportProducer>(std::move(config), std::move(transport), std::move(format));
}

}  // namespace rowcast::delivery
