#include <pulsar/Client.h>

#include <future>
#include <map>
#include <utility>

#include "../pulsar_client.h"
#include "library_log.h"

namespace rowcast {
namespace {

bool is_denial(pulsar::Result result) {
  return result == pulsar::ResultAuthenticationError || result == pulsar::ResultAuthorizationError;
}

bool is_final(pulsar::Result result) {
  return is_denial(result) || result == pulsar::ResultInvalidTopicName ||
         result == pulsar::ResultTopicNotFound || result == pulsar::ResultIncompatibleSchema ||
         result == pulsar::ResultNotAllowedError || result == pulsar::ResultInvalidUrl ||
         result == pulsar::ResultTopicTerminated || result == pulsar::ResultInvalidConfiguration;
}

void check(pulsar::Result result, const std::string& action) {
  // A broker that is starting or stopping refuses logins too, but not for this long.
  constexpr std::chrono::seconds kLoginGrace(8);
  const std::string broker_error = LibraryLog::instance().take_broker_error();
  if (result == pulsar::ResultOk) return;
  if (const auto refused = LibraryLog::instance().refused_login()) {
    throw PulsarFailure("Cannot " + action + " on Pulsar: " + refused->sentences,
                        LibraryLog::Clock::now() - refused->since < kLoginGrace);
  }
  // The library repeats some refused requests until its time is up, and then gives only that as the cause.
  if (result == pulsar::ResultTimeout && !broker_error.empty()) {
    throw PulsarFailure(
        "Cannot " + action + " on Pulsar: " + broker_error + ". Check the topic's state and policies.",
        !broker_error.starts_with("TopicTerminated"));
  }
  throw PulsarFailure("Cannot " + action + " on Pulsar: " + pulsar::strResult(result) +
                          (is_denial(result) ? ". Check pulsar_token and its permissions."
                                             : ". Check the URL, the topic, pulsar_token and pulsar_tls_ca."),
                      !is_final(result));
}

PulsarClient::Answer answer_of(pulsar::Result result, const pulsar::MessageId& id) {
  using enum PulsarClient::Answer::Kind;
  // The broker acknowledges a message that it drops as a repeat, but gives it no place.
  if (result == pulsar::ResultOk) return {id.ledgerId() < 0 ? kDuplicate : kStored, ""};
  return {result == pulsar::ResultMessageTooBig ? kTooLarge
          : is_final(result)                    ? kRefused
                                                : kFailed,
          pulsar::strResult(result)};
}

// Not by the key, which is random for some messages: a replay has to reach the partition that has seen it.
struct Router final : pulsar::MessageRoutingPolicy {
  int getPartition(const pulsar::Message& /*message*/, const pulsar::TopicMetadata& topic) override {
    return std::abs(hash % topic.getNumPartitions());
  }

  std::int32_t hash = 0;  // Of the message that is being sent.
};

class TopicSender final : public PulsarClient::Sender {
 public:
  TopicSender(pulsar::Client& client, const std::string& topic, const std::string& name) {
    pulsar::ProducerConfiguration configuration;
    if (!name.empty()) configuration.setProducerName(name);
    // A batch would be refused as a whole for one large message, and a timeout could leave a gap in the
    // order.
    configuration.setBatchingEnabled(false).setSendTimeout(0).setMaxPendingMessages(0);
    configuration.setMaxPendingMessagesAcrossPartitions(0);
    configuration.setMessageRouter(router_);
    check(client.createProducer(topic, configuration, producer_), "write to " + topic);
  }

  ~TopicSender() override {
    producer_.closeAsync([](pulsar::Result) {});
  }

  void send(const PulsarClient::Outgoing& message,
            std::function<void(const PulsarClient::Answer&)> done) override {
    pulsar::MessageBuilder builder;
    // A tombstone has an empty payload, which compaction takes for the deletion of its key.
    const std::string_view payload = message.value.value_or("");
    builder.setContent(payload.data(), payload.size());
    // libpulsar's own numbers start again if it reconnects before the first answer, and deduplication then
    // drops a new message.
    builder.setSequenceId(next_sequence_id_++);
    if (!message.key.empty()) builder.setPartitionKey(std::string(message.key));
    for (const auto& [name, value] : message.properties)
      builder.setProperty(std::string(name), std::string(value));
    router_->hash = message.partition_hash;
    producer_.sendAsync(builder.build(),
                        [done = std::move(done)](pulsar::Result result, const pulsar::MessageId& id) {
                          done(answer_of(result, id));
                        });
  }

 private:
  std::shared_ptr<Router> router_ = std::make_shared<Router>();
  pulsar::Producer producer_;
  std::int64_t next_sequence_id_ = 0;
};

class TopicReceiver final : public PulsarClient::Receiver {
 public:
  // `part` is the topic or one of its partitions.
  TopicReceiver(pulsar::Client& client, std::string topic, const std::string& part,
                const pulsar::MessageId& after)
      : client_(client), topic_(std::move(topic)), subscribes_(false) {
    pulsar::ReaderConfiguration configuration;
    configuration.setReceiverQueueSize(200);  // It counts messages, however large they are.
    check(client.createReader(part, after, configuration, reader_), "read " + part);
  }

  void seek(std::int64_t time_ms) {
    check(reader_.seek(static_cast<std::uint64_t>(time_ms)), "read " + topic_);
  }

  TopicReceiver(pulsar::Client& client, const std::string& topic, const std::string& subscription)
      : client_(client), topic_(topic), subscribes_(true) {
    pulsar::ConsumerConfiguration configuration;
    configuration.setConsumerType(pulsar::ConsumerFailover);
    configuration.setSubscriptionInitialPosition(pulsar::InitialPositionEarliest);
    configuration.setMaxTotalReceiverQueueSizeAcrossPartitions(2000);
    check(client.subscribe(topic, subscription, configuration, consumer_), "subscribe to " + topic);
  }

  ~TopicReceiver() override { subscribes_ ? consumer_.close() : reader_.close(); }

  bool next(PulsarClient::Received& received, std::chrono::milliseconds wait) override {
    const auto timeout = static_cast<int>(wait.count());
    pulsar::Message& message = message_;
    const pulsar::Result result =
        subscribes_ ? consumer_.receive(message, timeout) : reader_.readNext(message, timeout);
    if (result == pulsar::ResultTimeout) return false;
    check(result, "read " + topic_);
    last_arrival_ = std::chrono::steady_clock::now();
    const pulsar::MessageId& id = message.getMessageId();
    if (subscribes_) unacknowledged_[message.getTopicName()].push_back(id);
    received = {topic_,
                message.getTopicName(),
                {id.ledgerId(), id.entryId(), id.batchIndex()},
                message.getPartitionKey()};
    received.published_ms = static_cast<std::int64_t>(message.getPublishTimestamp());
    if (message.getLength() > 0)
      received.value.emplace(static_cast<const char*>(message.getData()), message.getLength());
    if (message.hasProperty("ACTION")) received.action = message.getProperty("ACTION");
    if (message.hasProperty(PulsarClient::kLabelProperty))
      received.label = message.getProperty(PulsarClient::kLabelProperty);
    if (message.hasSchemaVersion()) received.avro_schema = schema_of(message.getLongSchemaVersion());
    return true;
  }

  // A subscription's partitions may be with another instance, so there it is the end once nothing comes.
  bool is_at_end() override {
    if (subscribes_)
      return consumer_.isConnected() &&
             std::chrono::steady_clock::now() - last_arrival_ > std::chrono::seconds(3);
    bool has_more = false;
    check(reader_.hasMessageAvailable(has_more), "read " + topic_);
    return !has_more;
  }

  // A partitioned topic takes no cumulative acknowledgement.
  void acknowledge_before(const std::string& partition, const PulsarClient::MessageId& kept) override {
    pulsar::MessageIdList done;
    std::erase_if(unacknowledged_[partition], [&](const pulsar::MessageId& id) {
      const bool is_done = PulsarClient::MessageId{id.ledgerId(), id.entryId(), id.batchIndex()} < kept;
      if (is_done) done.push_back(id);
      return is_done;
    });
    if (!done.empty()) consumer_.acknowledge(done);
  }

 private:
  const std::string& schema_of(std::int64_t version) {
    if (const auto known = schemas_.find(version); known != schemas_.end()) return known->second;
    std::promise<std::pair<pulsar::Result, pulsar::SchemaInfo>> answer;
    client_.getSchemaInfoAsync(topic_, version, [&](pulsar::Result result, const pulsar::SchemaInfo& schema) {
      answer.set_value({result, schema});
    });
    const auto [result, schema] = answer.get_future().get();
    check(result, "get the schema of " + topic_);
    return schemas_[version] = schema.getSchemaType() == pulsar::AVRO ? schema.getSchema() : "";
  }

  pulsar::Client& client_;
  std::string topic_;
  bool subscribes_;
  pulsar::Consumer consumer_;
  pulsar::Reader reader_;
  pulsar::Message message_;
  std::map<std::string, pulsar::MessageIdList> unacknowledged_;
  std::map<std::int64_t, std::string> schemas_;
  std::chrono::steady_clock::time_point last_arrival_ = std::chrono::steady_clock::now();
};

class Connected final : public PulsarClient {
 public:
  explicit Connected(const PulsarSettings& settings) : client_(settings.url, configuration_of(settings)) {}
  ~Connected() override { client_.shutdown(); }

  std::unique_ptr<Sender> send_to(const std::string& topic, const std::string& producer_name) override {
    return std::make_unique<TopicSender>(client_, topic, producer_name);
  }
  std::unique_ptr<Receiver> receive(const std::string& topic, const std::string& subscription) override {
    return subscription.empty() ? reread(topic, topic, std::nullopt)
                                : std::make_unique<TopicReceiver>(client_, topic, subscription);
  }
  std::unique_ptr<Receiver> reread(const std::string& topic, const std::string& partition,
                                   std::optional<MessageId> from) override {
    const pulsar::MessageId after =
        from ? pulsar::MessageId(-1, (*from)[0], (*from)[1] - 1, -1) : pulsar::MessageId::earliest();
    return std::make_unique<TopicReceiver>(client_, topic, partition, after);
  }
  std::unique_ptr<Receiver> read_since(const std::string& partition, std::int64_t time_ms) override {
    auto reader = std::make_unique<TopicReceiver>(client_, partition, partition, pulsar::MessageId::latest());
    reader->seek(time_ms);
    return reader;
  }
  void hold_messages(const std::string& topic) override {
    pulsar::Consumer consumer;
    check(client_.subscribe(topic, kHoldingSubscription, holding_configuration(), consumer),
          "subscribe to " + topic);
    consumer.close();
  }
  void release_messages(const std::string& topic, std::int64_t before_ms) override {
    client_.subscribeAsync(topic, kHoldingSubscription, holding_configuration(),
                           [before_ms](pulsar::Result result, pulsar::Consumer consumer) {
                             if (result != pulsar::ResultOk) return;
                             consumer.seekAsync(static_cast<std::uint64_t>(before_ms),
                                                [consumer](pulsar::Result) mutable {
                                                  consumer.closeAsync([](pulsar::Result) {});
                                                });
                           });
  }
  std::vector<std::string> partitions_of(const std::string& topic) override {
    std::vector<std::string> partitions;
    check(client_.getPartitionsForTopic(topic, partitions), "look up " + topic);
    return partitions;
  }

 private:
  // Several instances may write to one topic, so the subscription is a shared one.
  static pulsar::ConsumerConfiguration holding_configuration() {
    pulsar::ConsumerConfiguration configuration;
    configuration.setConsumerType(pulsar::ConsumerShared);
    configuration.setReceiverQueueSize(1);
    return configuration;
  }

  static pulsar::ClientConfiguration configuration_of(const PulsarSettings& settings) {
    pulsar::ClientConfiguration configuration;
    configuration.setLogger(LibraryLog::instance().serve_client(settings.log));
    configuration.setMemoryLimit(0)
        .setOperationTimeoutSeconds(10)
        .setMaxBackoffIntervalMs(2000)
        .setStatsIntervalInSeconds(0);
    configuration.setValidateHostName(settings.checks_host_name);
    if (!settings.tls_ca.empty()) configuration.setTlsTrustCertsFilePath(settings.tls_ca);
    if (!settings.token.empty()) configuration.setAuth(pulsar::AuthToken::createWithToken(settings.token));
    return configuration;
  }

  pulsar::Client client_;
};

}  // namespace

extern "C" PulsarClient* rowcast_connect_to_pulsar(const PulsarSettings& settings) {
  return new Connected(settings);
}

}  // namespace rowcast
