#include "rowcast/delivery/delivery_options.h"

namespace rowcast::delivery {
namespace {

std::string topic_of_rows(const Options& options, const Routing& routing) {
  if (options.text("output_format") != "debezium") return routing.topic;
  const auto value = [&](const char* name, const char* otherwise) {
    return options.given(name) ? options.text(name) : otherwise;
  };
  return value("debezium.topic.prefix", "rowcast") + value("debezium.topic.delimiter", ".") + "%{table}";
}

}  // namespace

DeliveryConfig delivery_config(const Options& options, std::function<void()> on_given_up) {
  return {.memory_bytes = options.number("memory_limit") / 2,
          .ack_timeout = std::chrono::milliseconds(options.number("producer_ack_timeout")),
          .ignore_errors = options.flag("ignore_producer_error"),
          .dead_letters = options.given("dead_letter_topic"),
          .on_given_up = std::move(on_given_up)};
}

std::vector<std::string> topic_templates(const Options& options, const Routing& routing) {
  std::vector<std::string> topics = {routing.topic_prefix + topic_of_rows(options, routing)};
  for (const char* option : {"ddl_kafka_topic", "dead_letter_topic"}) {
    if (options.given(option)) topics.push_back(routing.topic_prefix + options.text(option));
  }
  return topics;
}

}  // namespace rowcast::delivery
