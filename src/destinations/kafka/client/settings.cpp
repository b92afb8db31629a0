#include <fmt/format.h>
#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "../kafka_settings.h"
#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "security.h"

namespace rowcast::kafka {
namespace {

using std::chrono::milliseconds;

// Second names for one setting, Java's or librdkafka's, and the name that the rest of this file uses.
constexpr std::pair<const char*, const char*> kSynonyms[] = {
    {"metadata.broker.list", "bootstrap.servers"},
    {"request.required.acks", "acks"},
    {"message.send.max.retries", "retries"},
    {"max.in.flight", "max.in.flight.requests.per.connection"},
    {"compression.codec", "compression.type"},
    {"queue.buffering.max.ms", "linger.ms"},
    {"sasl.mechanisms", "sasl.mechanism"},
    {"message.max.bytes", "max.request.size"},
    {"message.timeout.ms", "delivery.timeout.ms"},
    {"topic.metadata.refresh.interval.ms", "metadata.max.age.ms"},
    {"send.buffer.bytes", "socket.send.buffer.bytes"},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes"},
};

// These tune the Java client's insides, and nothing that reaches the broker depends on them.
constexpr std::string_view kJavaOnly[] = {"auto.include.jmx.reporter",
                                          "block.on.buffer.full",
                                          "metadata.fetch.timeout.ms",
                                          "metadata.max.idle.ms",
                                          "metric.reporters",
                                          "metrics.",
                                          "partitioner.",
                                          "sasl.login.connect.",
                                          "sasl.login.read.",
                                          "sasl.login.refresh.",
                                          "sasl.login.retry.",
                                          "security.providers",
                                          "socket.connection.setup.timeout.max.ms",
                                          "ssl.keymanager.algorithm",
                                          "ssl.protocol",
                                          "ssl.provider",
                                          "ssl.secure.random.implementation",
                                          "ssl.trustmanager.algorithm",
                                          "timeout.ms"};

// Delivery is tracked with these.
constexpr const char* kReserved[] = {"delivery.report.only.error", "enable.gapless.guarantee",
                                     "enabled_events", "queuing.strategy"};

// Every client takes these.
constexpr std::string_view kConnectionPrefixes[] = {"api.version.",
                                                    "bootstrap.",
                                                    "broker.",
                                                    "client.",
                                                    "connections.",
                                                    "debug",
                                                    "enable.sasl.",
                                                    "enable.ssl.",
                                                    "https.ca.",
                                                    "log.connection.",
                                                    "metadata.recovery.",
                                                    "plugin.",
                                                    "reconnect.",
                                                    "sasl.",
                                                    "security.",
                                                    "socket.",
                                                    "ssl."};

// These tune a consumer, and cannot change which messages it reads.
constexpr std::string_view kConsumerPrefixes[] = {
    "fetch.",  "heartbeat.interval.ms", "max.partition.fetch.bytes", "max.poll.interval.ms",
    "queued.", "session.timeout.ms"};

bool starts_with_any(std::string_view name, std::span<const std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

Given canonical(const std::map<std::string, std::string>& options) {
  Given given;
  for (const auto& [option, value] : options) {
    std::string name = to_ascii_lower(option);
    for (const auto& [synonym, usual] : kSynonyms) {
      if (name == synonym) name = usual;
    }
    const bool secret = name.ends_with("password");
    const auto [entry, added] = given.try_emplace(name, secret ? std::string_view(value) : trim(value));
    if (!added && entry->second != trim(value)) {
      throw Error("kafka.{} and kafka.{} are one setting with two values. Remove one of them.", option, name);
    }
  }
  return given;
}

std::optional<std::int64_t> number(const Given& given, const std::string& name, std::int64_t least = 0) {
  const auto entry = given.find(name);
  if (entry == given.end()) return std::nullopt;
  const std::string& text = entry->second;
  const auto value = parse_integer<std::int64_t>(text);
  if (!value || *value < least) {
    throw Error("kafka.{}={} is not a whole number of {} or more. Correct it.", name, text, least);
  }
  return value;
}

std::optional<std::size_t> take_number(Given& given, const std::string& name, std::int64_t least = 0) {
  const auto value = number(given, name, least);
  given.erase(name);
  return value;
}

// Java takes Long.MAX_VALUE for "no limit", which would overflow a clock.
std::optional<milliseconds> take_duration(Given& given, const std::string& name) {
  const auto value = take_number(given, name);
  if (!value) return std::nullopt;
  return milliseconds(std::min<std::size_t>(*value, std::numeric_limits<std::int32_t>::max()));
}

void add_to_list(std::string& list, const std::string& entry) { list += (list.empty() ? "" : ", ") + entry; }

void drop_java_only(Given& given, Settings& settings) {
  std::string dropped;
  std::erase_if(given, [&](const auto& entry) {
    const std::string& name = entry.first;
    const bool java_only = std::ranges::any_of(kJavaOnly, [&](std::string_view known) {
      return known.ends_with('.') ? name.starts_with(known) : name == known;
    });
    if (java_only) add_to_list(dropped, "kafka." + name);
    return java_only;
  });
  if (!dropped.empty()) settings.warnings.push_back("Only the Java client uses " + dropped + "; ignored.");
}

void refuse_java_code(Given& given) {
  for (const char* name : {"key.serializer", "value.serializer"}) {
    const auto serializer = take(given, name);
    if (serializer && !serializer->ends_with(".StringSerializer")) {
      throw Error("kafka.{}={} cannot be honoured: keys and values are sent as UTF-8 text. Remove it.", name,
                  *serializer);
    }
  }
  std::erase_if(given, [](const auto& entry) {
    if (!entry.first.ends_with(".class") && !entry.first.ends_with(".classes")) return false;
    if (entry.second.empty()) return true;
    throw Error("kafka.{} names Java code, which rowcast cannot load. Remove it.", entry.first);
  });
}

void translate_limits(Given& given, Settings& settings) {
  constexpr std::size_t kLargestMessage = 1'000'000'000;  // librdkafka's own ceiling.
  settings.message_bytes =
      std::min(take_number(given, "max.request.size", 1).value_or(settings.message_bytes), kLargestMessage);
  settings.batch_bytes = std::clamp<std::size_t>(
      take_number(given, "batch.size").value_or(settings.batch_bytes), 1, settings.message_bytes);
  if (const auto bytes = take_number(given, "buffer.memory", 1)) {
    settings.delivery.memory_bytes = std::min(settings.delivery.memory_bytes, *bytes);
  }
  if (const auto kilobytes = take_number(given, "queue.buffering.max.kbytes", 1)) {
    settings.delivery.memory_bytes = std::min(settings.delivery.memory_bytes >> 10, *kilobytes) << 10;
  }
  for (const char* name : {"socket.send.buffer.bytes", "socket.receive.buffer.bytes"}) {
    if (number(given, name, -1) == -1) given.erase(name);  // Java's way to ask for the system's default.
  }

  const milliseconds delivery = take_duration(given, "delivery.timeout.ms").value_or(milliseconds(0));
  if (delivery.count() > 0 &&
      (settings.delivery.ack_timeout.count() == 0 || delivery < settings.delivery.ack_timeout)) {
    settings.delivery.ack_timeout = delivery;
    settings.delivery.ack_timeout_option = "kafka.delivery.timeout.ms";
  }
  settings.partition_count_age =
      take_duration(given, "metadata.max.age.ms").value_or(settings.partition_count_age);
  settings.missing_topic_wait = take_duration(given, "max.block.ms").value_or(settings.missing_topic_wait);
}

void translate_compression(Given& given, Settings& settings) {
  const auto type = given.find("compression.type");
  const std::string codec = type == given.end() ? "none" : to_ascii_lower(type->second);
  settings.compressed = codec != "none";
  for (const char* each : {"gzip", "lz4", "zstd"}) {
    const auto level = take(given, fmt::format("compression.{}.level", each));
    if (level && codec == each) given.try_emplace("compression.level", *level);
  }
}

// Idempotence stays on unless one of the user's settings rules it out.
void choose_guarantee(Given& given, bool exactly_once, Settings& settings) {
  constexpr const char* kInFlight = "max.in.flight.requests.per.connection";
  constexpr std::int64_t kMostInFlight = 5;
  const std::string acks = to_ascii_lower(given.try_emplace("acks", "all").first->second);
  const std::string idempotence = to_ascii_lower(take(given, "enable.idempotence").value_or("true"));
  if (acks != "all" && acks != "-1" && acks != "0" && acks != "1") {
    throw Error("kafka.acks={} is not one of all, -1, 1 and 0. Correct it.", acks);
  }
  if (idempotence != "true" && idempotence != "false") {
    throw Error("kafka.enable.idempotence={} is neither true nor false. Correct it.", idempotence);
  }
  const bool loses = acks == "0" || acks == "1";
  std::string weak;
  if (loses) add_to_list(weak, "kafka.acks=" + acks);
  if (number(given, "retries") == 0) add_to_list(weak, "kafka.retries=0");
  if (idempotence == "false") add_to_list(weak, "kafka.enable.idempotence=false");
  if (number(given, kInFlight, 1) > kMostInFlight) {
    add_to_list(weak, fmt::format("kafka.{}={}", kInFlight, given[kInFlight]));
  }

  given["enable.idempotence"] = weak.empty() ? "true" : "false";
  if (weak.empty()) {
    if (exactly_once) return;  // A transaction that fails is aborted, and sent again as a whole.
    // Without it, messages would overtake a batch that the broker has refused.
    given["enable.gapless.guarantee"] = "true";
    // A broker that does not know the producer, yet or any more, takes a second batch though the first has
    // failed.
    given.try_emplace(kInFlight, "1");
    return;
  }
  if (exactly_once) {
    throw Error("exactly_once needs an idempotent producer, which {} rules out. Remove one or the other.",
                weak);
  }
  given.try_emplace(kInFlight, "1");
  settings.warnings.push_back(fmt::format(
      "With {}, idempotence is given up: when a send fails, messages can be repeated or reordered{}. Remove "
      "such settings for the safe defaults.",
      weak, loses ? ", and those that count as delivered can be lost when a broker fails" : ""));
}

void translate_transactions(Given& given, const KafkaConfig& config, Settings& settings) {
  const auto id = take(given, "transactional.id");
  settings.transaction_timeout =
      std::max(take_duration(given, "transaction.timeout.ms").value_or(settings.transaction_timeout),
               kShortestTransaction);
  if (config.exactly_once) {
    settings.transactional_id = id && !id->empty() ? *id : "rowcast-" + config.client_id;
  } else if (id && !id->empty()) {
    throw Error(
        "kafka.transactional.id has no use without exactly_once. Set exactly_once=true, or remove it.");
  }
}

void check_native(const std::string& name, const std::string& value) {
  const Verdict verdict = check_property(name, value);
  if (verdict.result == RD_KAFKA_CONF_UNKNOWN) {
    throw Error(
        "kafka.{} is not a producer setting of the Java client or of librdkafka {}. Correct its name or "
        "remove it.",
        name, rd_kafka_version_str());
  }
  if (verdict.result != RD_KAFKA_CONF_OK) {
    throw Error("kafka.{} cannot be honoured: {}. Correct or remove it.", name, verdict.reason);
  }
}

Settings translate_for_reading(const std::map<std::string, std::string>& options) {
  return translate_settings({.settings = options, .delivery = {.memory_bytes = std::size_t{32} << 20}});
}

}  // namespace

Settings translate_settings(const KafkaConfig& config) {
  Settings settings;
  settings.delivery = config.delivery;
  Given given = canonical(config.settings);
  if (given["bootstrap.servers"].empty()) {
    throw Error("The Kafka producer needs a broker. Set kafka.bootstrap.servers=HOST:PORT.");
  }
  for (const char* name : kReserved) {
    if (given.contains(name)) throw Error("kafka.{} is set by rowcast, to track delivery. Remove it.", name);
  }
  drop_java_only(given, settings);
  translate_jaas(given);
  refuse_java_code(given);
  translate_tls(given);
  translate_limits(given, settings);
  translate_compression(given, settings);
  choose_guarantee(given, config.exactly_once, settings);
  translate_transactions(given, config, settings);

  // insert() keeps what the user has set.
  given.insert({{"client.id", "rowcast"},
                {"linger.ms", "1"},
                {"queue.buffering.max.messages", "10000000"},
                {"reconnect.backoff.max.ms", "1000"},
                {"socket.keepalive.enable", "true"},
                {"socket.nagle.disable", "true"}});
  for (const auto& entry : given) {
    check_native(entry.first, entry.second);
    (starts_with_any(entry.first, kConnectionPrefixes) ? settings.connection
     : starts_with_any(entry.first, kConsumerPrefixes) ? settings.consumer
                                                       : settings.producer)
        .insert(entry);
  }
  return settings;
}

Properties connection_properties(const std::map<std::string, std::string>& options) {
  return translate_for_reading(options).connection;
}

Properties consumer_properties(const std::map<std::string, std::string>& options) {
  Settings settings = translate_for_reading(options);
  settings.consumer.merge(settings.connection);
  return settings.consumer;
}

}  // namespace rowcast::kafka
