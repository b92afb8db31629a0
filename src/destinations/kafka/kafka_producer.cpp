#include "kafka_producer.h"

#include "checkpoint_topic.h"
#include "rowcast/base/log.h"
#include "rowcast/delivery/message_producer.h"
#include "rowcast/delivery/sender.h"
#include "transport.h"

namespace rowcast {
namespace {

// The replicator's end: it only fills the outbox, and the sender thread does all the talking.
class KafkaProducer final : public MessageProducer {
 public:
  KafkaProducer(const KafkaConfig& config, kafka::Settings settings, std::unique_ptr<Format> layout)
      : MessageProducer(std::move(layout)),
        exactly_once_(config.exactly_once),
        settings_(std::move(settings)),
        transport_(settings_),
        outbox_(delivery::Sender::outbox_bytes(settings_.delivery)),
        sender_(settings_.delivery, transport_, format(), outbox_) {}

  [[nodiscard]] bool keeps_checkpoint() const override { return exactly_once_; }

  [[nodiscard]] std::optional<std::string> kept_checkpoint() override {
    if (!exactly_once_) return std::nullopt;
    sender_.await_connection();
    return transport_.stored_checkpoint();
  }

  void flush() override {
    MessageProducer::flush();
    outbox_.throw_if_failed();
  }

  // One transaction fills while the one before it commits, and messages on their way need room as well.
  [[nodiscard]] bool wants_seal() const override {
    return exactly_once_ && (unsealed_bytes_ >= transport_.transaction_bytes() ||
                             unsealed_weight_ >= delivery::Sender::outbox_bytes(settings_.delivery) / 2);
  }

  [[nodiscard]] std::chrono::milliseconds busy_seal_interval() const override {
    if (!exactly_once_) return MessageProducer::busy_seal_interval();
    return std::min<std::chrono::milliseconds>(std::chrono::seconds(1), settings_.transaction_timeout / 8);
  }

  [[nodiscard]] Receipt seal(std::string_view checkpoint) override {
    flush();
    if (exactly_once_) outbox_.push_checkpoint(std::string(checkpoint));
    unsealed_bytes_ = unsealed_weight_ = 0;
    return {.await_durable = [this, ticket = outbox_.last_ticket()] { outbox_.await_release(ticket); }};
  }

 private:
  void deliver(MessageBatch& batch) override {
    unsealed_bytes_ += batch.bytes.size();
    unsealed_weight_ += delivery::lasting_weight(batch);
    outbox_.push_messages(batch);
  }

  const bool exactly_once_;
  const kafka::Settings settings_;
  kafka::Transport transport_;
  delivery::Outbox outbox_;
  delivery::Sender sender_;
  std::size_t unsealed_bytes_ = 0;
  std::size_t unsealed_weight_ = 0;
};

}  // namespace

std::string kafka_acls_for_exactly_once(const KafkaConfig& config) {
  const std::string id = kafka::translate_settings(config).transactional_id;
  return "kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:NAME --operation All "
         "--transactional-id " +
         id + " --topic " + kafka::checkpoint_topic_name(id);
}

std::unique_ptr<Producer> make_kafka_producer(const KafkaConfig& config, std::unique_ptr<Format> format) {
  kafka::Settings settings = kafka::translate_settings(config);
  for (const std::string& warning : settings.warnings) log::warn("{}", warning);
  return std::make_unique<KafkaProducer>(config, std::move(settings), std::move(format));
}

}  // namespace rowcast
