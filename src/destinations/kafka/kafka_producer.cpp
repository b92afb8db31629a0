#include "kafka_producer.h"

#include "checkpoint_topic.h"
#include "rowcast/base/log.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/delivery/sender.h"
#include "transport.h"

namespace rowcast {
namespace {

// The pipeline's end only fills the outbox, and the sender thread does all the talking.
class KafkaProducer final : public MessageProducer {
 public:
  KafkaProducer(const KafkaConfig& config, kafka::Settings settings, std::unique_ptr<Format> format)
      : format_(std::move(format)),
        exactly_once_(config.exactly_once),
        settings_(std::move(settings)),
        transport_(settings_),
        outbox_(delivery::Sender::outbox_bytes(settings_.delivery)),
        sender_(settings_.delivery, transport_, *format_, outbox_) {}

  [[nodiscard]] std::optional<std::string> stored_checkpoint() override {
    if (!exactly_once_) return std::nullopt;
    sender_.await_connection();
    return transport_.stored_checkpoint();
  }

  void flush() override { outbox_.throw_if_failed(); }

  // One transaction fills while the one before it commits, and messages on their way need room as well.
  [[nodiscard]] Feedback take_feedback() override {
    return {.wants_commit = exactly_once_ &&
                            (uncommitted_bytes_ >= transport_.transaction_bytes() ||
                             uncommitted_weight_ >= delivery::Sender::outbox_bytes(settings_.delivery) / 2)};
  }

  [[nodiscard]] Acknowledgement commit(std::string_view checkpoint) override {
    flush();
    if (exactly_once_) outbox_.push_checkpoint(std::string(checkpoint));
    uncommitted_bytes_ = uncommitted_weight_ = 0;
    return {.await_durable = [this, ticket = outbox_.last_ticket()] { outbox_.await_release(ticket); }};
  }

  void send(MessageBatch& batch) override {
    uncommitted_bytes_ += batch.bytes.size();
    uncommitted_weight_ += delivery::lasting_weight(batch);
    outbox_.push_messages(batch);
  }

 private:
  const std::unique_ptr<Format> format_;
  const bool exactly_once_;
  const kafka::Settings settings_;
  kafka::Transport transport_;
  delivery::Outbox outbox_;
  delivery::Sender sender_;
  std::size_t uncommitted_bytes_ = 0;
  std::size_t uncommitted_weight_ = 0;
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
