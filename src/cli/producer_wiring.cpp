#include <fmt/format.h>

#include "rowcast/cli/settings.h"
#include "rowcast/destinations/file/file_producer.h"
#include "rowcast/destinations/none/discard.h"
#include "rowcast/destinations/pulsar/pulsar_producer.h"
#include "rowcast/io/file.h"
#include "wiring.h"

namespace rowcast {
namespace {

delivery::DeliveryConfig delivery_config(const Options& options) {
  return {.memory_bytes = options.number("memory_limit") / 2,
          .ack_timeout = std::chrono::milliseconds(options.number("producer_ack_timeout")),
          .ignore_errors = options.flag("ignore_producer_error"),
          .dead_letters = options.given("dead_letter_topic")};
}

std::string shown_pulsar_url(const Options& options) {
  const std::string url = options.text("pulsar_url");
  return url.substr(url.rfind('@') + 1);
}

}  // namespace

KafkaConfig kafka_config(const Options& options) {
  KafkaConfig config;
  config.settings = options.under("kafka.");
  config.client_id = options.text("client_id");
  config.exactly_once = options.flag("exactly_once");
  config.delivery = delivery_config(options);
  config.spill_directory = spill_directory(options);
  return config;
}

std::string pulsar_topic_prefix(const Options& options) {
  const std::string topic = options.text("pulsar_topic");
  return topic.substr(0, topic.rfind('/') + 1);
}

std::string describe_destination(const Options& options) {
  const std::string producer = options.text("producer");
  if (producer == "file") return "the file " + options.text("output_file");
  if (producer == "kafka") return "Kafka at " + options.text("kafka.bootstrap.servers");
  if (producer == "sql") return sql::Url::parse(options.text("sql_url")).shown();
  if (producer != "pulsar") return producer == "none" ? "nowhere" : "stdout";
  return "Pulsar at " + shown_pulsar_url(options);
}

Destination::Destination(const Options& options, PipelineConfig& pipeline)
    : options_(options), pipeline_(pipeline) {
  if (options.text("producer") != "sql") {
    format_ = choose_format(options, pipeline);
    return;
  }
  has_located_copy_ = narrow_to_copy(options, pipeline.filter);
  tell_hidden_columns(options, nullptr, pipeline.filter);
  pipeline.output_ddl = DdlAudience::kCopy;
  pipeline.output_truncate = true;
}

std::unique_ptr<Producer> Destination::open(Counter& refused_messages) {
  const std::string producer = options_.text("producer");
  if (producer == "sql") {
    auto copy = sql::make_producer(copy_config(options_, pipeline_.filter), copy_cadence(options_));
    // While the target was away, nothing could tell whether it is the source.
    if (!std::exchange(has_located_copy_, false)) narrow_to_copy(options_, pipeline_.filter);
    return copy;
  }
  std::unique_ptr<Format> format = format_.factory();
  if (producer == "file")
    return make_file_producer(options_.text("output_file"), std::move(format), pipeline_.memory_limit);
  const auto count_refusal = [&refused_messages] { refused_messages.add(); };
  if (producer == "kafka") {
    KafkaConfig config = kafka_config(options_);
    config.delivery.on_given_up = count_refusal;
    return make_kafka_producer(config, std::move(format));
  }
  if (producer == "pulsar") {
    PulsarConfig config{pulsar_settings(options_), pulsar_topic_prefix(options_), options_.text("client_id"),
                        shown_pulsar_url(options_), delivery_config(options_)};
    config.delivery.on_given_up = count_refusal;
    return make_pulsar_producer(std::move(config), std::move(format));
  }
  if (producer == "none") return make_discarding_producer(std::move(format));
  return make_stdout_producer(std::move(format), pipeline_.memory_limit);
}

}  // namespace rowcast
