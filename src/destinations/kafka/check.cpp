#include "check.h"

#include <fmt/format.h>

#include <set>

#include "checkpoint_topic.h"
#include "kafka_settings.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"

namespace rowcast::kafka {
namespace {

constexpr int kCheckPatienceMs = 8'000;

class CheckedCluster {
 public:
  explicit CheckedCluster(const KafkaConfig& config) {
    Properties properties = connection_properties(config.settings);
    // The protocol has no acks=2. A broker judges the right to write first, then refuses that, and stores
    // nothing.
    properties["acks"] = "2";
    properties["retries"] = "0";
    properties["message.timeout.ms"] = std::to_string(kCheckPatienceMs);
    handle_ = open_handle(RD_KAFKA_PRODUCER, properties, RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_DR);
    events_.reset(rd_kafka_queue_get_main(handle_.get()));
  }

  // Asking for all of them creates none.
  std::set<std::string> topics() {
    const rd_kafka_metadata_t* answer = nullptr;
    if (rd_kafka_metadata(handle_.get(), 1, nullptr, &answer, kCheckPatienceMs) != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw Error("Kafka does not answer: {}.", last_error());
    const Metadata metadata(answer);
    broker_ = metadata->orig_broker_id >= 0 ? metadata->orig_broker_id : metadata->brokers->id;
    std::set<std::string> names;
    for (const auto& topic : std::span(metadata->topics, metadata->topic_cnt)) names.insert(topic.topic);
    return names;
  }

  rd_kafka_resp_err_t try_writing(const std::string& name) {
    const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
        rd_kafka_topic_new(handle_.get(), name.c_str(), nullptr));
    if (rd_kafka_produce(topic.get(), 0, 0, nullptr, 0, nullptr, 0, nullptr) != 0)
      return rd_kafka_last_error();
    for (;;) {
      const Event event(rd_kafka_queue_poll(events_.get(), -1));
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR)
        return rd_kafka_event_message_next(event.get())->err;
    }
  }

  // Empty if the account may not read the broker's settings.
  std::optional<bool> creates_topics() {
    const Queue queue(rd_kafka_queue_new(handle_.get()));
    const Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy> resource(
        rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_BROKER, std::to_string(broker_).c_str()));
    rd_kafka_ConfigResource_t* asked = resource.get();
    rd_kafka_DescribeConfigs(handle_.get(), &asked, 1, nullptr, queue.get());
    const Event event(rd_kafka_queue_poll(queue.get(), kCheckPatienceMs));
    if (!event || rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return std::nullopt;
    const auto creates = described_setting(event.get(), "auto.create.topics.enable");
    return creates ? std::optional(equals_ignoring_case(*creates, "true")) : std::nullopt;
  }

 private:
  std::string last_error() {
    std::string text = "the time ran out";
    while (const Event event{rd_kafka_queue_poll(events_.get(), 0)}) {
      if (rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        text = rd_kafka_event_error_string(event.get());
    }
    return text;
  }

  Handle handle_;
  Queue events_;
  std::int32_t broker_ = 0;
};

void check_existing_topic(CheckedCluster& cluster, const std::string& name, Findings& findings) {
  const rd_kafka_resp_err_t code = cluster.try_writing(name);
  if (code == RD_KAFKA_RESP_ERR_INVALID_REQUIRED_ACKS || code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return findings.pass("destination", fmt::format("The account may write to the Kafka topic {}.", name));
  findings.add(
      Grade::kError, "destination",
      fmt::format("Cannot write to the Kafka topic {}: {}.", name, rd_kafka_err2str(code)),
      code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED
          ? "kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:NAME --producer --topic " +
                name
          : "Check that the topic has a leader, and that its advertised address can be reached from here.");
}

void check_missing_topic(CheckedCluster& cluster, const std::string& name, bool some_exist,
                         Findings& findings) {
  const std::optional<bool> creates = cluster.creates_topics();
  if (creates == true) {
    if (!some_exist)
      findings.pass(
          "destination",
          fmt::format("Kafka shows no topic {} yet, and creates topics at their first message.", name));
    return;
  }
  findings.add(creates && !some_exist ? Grade::kError : Grade::kWarning, "destination",
               fmt::format("Kafka {} topics, so {} must exist, and be open to the account.",
                           creates ? "does not create" : "may not create", name),
               "kafka-topics.sh --bootstrap-server BROKER --create --topic " + name);
}

std::string acls_for_exactly_once(const KafkaConfig& config) {
  const std::string id = translate_settings(config).transactional_id;
  return fmt::format(
      "kafka-acls.sh --bootstrap-server BROKER --add --allow-principal User:NAME --operation All "
      "--transactional-id {} --topic {}, and --operation Read for the topics of the messages",
      id, checkpoint_topic_name(id));
}

}  // namespace

void check_cluster(const KafkaConfig& config, std::span<const std::string> topics, Findings& findings) {
  for (const std::string& warning : translate_settings(config).warnings)
    findings.add(Grade::kWarning, "destination", warning);
  CheckedCluster cluster(config);
  std::set<std::string> existing;
  if (!findings.attempt(
          "destination", [&] { existing = cluster.topics(); },
          "Check kafka.bootstrap.servers, kafka.security.protocol and the login.")) {
    return;
  }
  findings.pass("destination", "Kafka answers.");
  if (config.exactly_once) {
    findings.add(
        Grade::kWarning, "destination",
        "The rights that exactly_once needs are not tested, since that would fence a running daemon.",
        "If Kafka has ACLs: " + acls_for_exactly_once(config));
  }
  for (const std::string& topic : topics) {
    // The first topic that starts as a template does stands for the others.
    const std::string start = topic.substr(0, topic.find("%{"));
    const auto found = existing.lower_bound(start);
    const bool is_template = start != topic;
    const bool exists = found != existing.end() && !start.empty() &&
                        (is_template ? found->starts_with(start) : *found == topic);
    if (exists) check_existing_topic(cluster, *found, findings);
    if (!exists || is_template)
      check_missing_topic(cluster, topic, exists || (start.empty() && !existing.empty()), findings);
  }
}

}  // namespace rowcast::kafka
