#include <fmt/format.h>

#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"
#include "rowcast/producer/discard.h"
#include "rowcast/producer/lines.h"
#include "rowcast/producer/pulsar.h"
#include "wiring.h"

namespace rowcast {
namespace {

std::string shape_of(const Options& options) {
  // The first line changes with any release that numbers the same binlog's changes differently.
  std::string shape = "numbering 2\n";
  for (const char* prefix : {"output_", "debezium.", "filter", "exclude_columns", "pulsar_topic",
                             "ddl_kafka_topic", "on_statement_dml", "kafka_key_format",
                             "kafka_partition_hash", "producer_partition_", "ignore_missing_schema"}) {
    for (const auto& [name, value] : options.under(prefix))
      shape += fmt::format("{}{}={}\n", prefix, name, value);
  }
  return options.given("javascript") ? shape + options.file_text("javascript", SIZE_MAX) : shape;
}

}  // namespace

KafkaConfig kafka_config(const Options& options) {
  KafkaConfig config;
  config.settings = options.under("kafka.");
  config.client_id = options.text("client_id");
  config.exactly_once = options.flag("exactly_once");
  config.ignore_errors = options.flag("ignore_producer_error");
  config.dead_letters = options.given("dead_letter_topic");
  config.ack_timeout = std::chrono::milliseconds(options.number("producer_ack_timeout"));
  config.memory_bytes = options.number("memory_limit") / 2;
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
  const std::string url = options.text("pulsar_url");
  return "Pulsar at " + url.substr(url.rfind('@') + 1);
}

Destination::Destination(const Options& options, PipelineConfig& pipeline)
    : options_(options), pipeline_(pipeline) {
  if (options.text("producer") != "sql") {
    layout_ = make_layout(options, pipeline);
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
  std::unique_ptr<Format> format = std::move(layout_.format);
  if (producer == "file")
    return make_file_producer(options_.text("output_file"), std::move(format), pipeline_.memory_limit);
  if (producer == "kafka") {
    KafkaConfig config = kafka_config(options_);
    config.on_given_up = [&refused_messages] { refused_messages.add(); };
    return make_kafka_producer(config, std::move(format));
  }
  if (producer == "pulsar")
    return make_pulsar_producer({pulsar_settings(options_), pulsar_topic_prefix(options_),
                                 options_.text("client_id"), shape_of(options_)},
                                std::move(format));
  if (producer == "none") return make_discarding_producer(std::move(format));
  return make_stdout_producer(std::move(format), pipeline_.memory_limit);
}

}  // namespace rowcast
