#include <array>
#include <span>

#include "../kafka_handle.h"
#include "rowcast/base/error.h"
#include "rowcast/base/log.h"

namespace rowcast::kafka {
namespace {

static_assert(RD_KAFKA_VERSION >= 0x020b0000, "Logins to Kafka 4 need librdkafka 2.11 or newer");

using Conf = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using ErrorText = std::array<char, 512>;

Verdict set_property(const Conf& conf, const std::string& name, const std::string& value) {
  ErrorText reason{};
  const auto result =
      rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size());
  return {result, reason.data()};
}

// What matters also comes as an error event, which its owner reports at a bearable rate.
void log_line(const rd_kafka_t* /*client*/, int /*level*/, const char* facility, const char* text) {
  log::debug("librdkafka {}: {}", facility, text);
}

}  // namespace

Verdict check_property(const std::string& name, const std::string& value) {
  return set_property(Conf(rd_kafka_conf_new()), name, value);
}

Handle open_handle(rd_kafka_type_t type, const Properties& properties, int events) {
  Conf conf(rd_kafka_conf_new());
  for (const auto& [name, value] : properties) {
    const Verdict verdict = set_property(conf, name, value);
    if (verdict.result != RD_KAFKA_CONF_OK) throw Error("kafka.{}: {}. Correct it.", name, verdict.reason);
  }
  rd_kafka_conf_set_log_cb(conf.get(), log_line);
  rd_kafka_conf_set_events(conf.get(), events);
  ErrorText reason{};
  Handle handle(rd_kafka_new(type, conf.get(), reason.data(), reason.size()));
  if (!handle) throw Error("The kafka.* settings cannot be used: {}. Correct them.", reason.data());
  [[maybe_unused]] const rd_kafka_conf_t* const owned_by_handle = conf.release();
  return handle;
}

std::string_view header_of(const rd_kafka_message_t& message, const char* name) {
  rd_kafka_headers_t* headers = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    rd_kafka_header_get_last(headers, name, &value, &size);
  return {static_cast<const char*>(value), size};
}

std::optional<std::string_view> described_setting(rd_kafka_event_t* answer, std::string_view name) {
  std::size_t count = 0;
  const auto* const* resources =
      rd_kafka_DescribeConfigs_result_resources(rd_kafka_event_DescribeConfigs_result(answer), &count);
  if (count == 0) return std::nullopt;
  const auto* const* entries = rd_kafka_ConfigResource_configs(*resources, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* const value = rd_kafka_ConfigEntry_value(entry);
    if (value != nullptr && rd_kafka_ConfigEntry_name(entry) == name) return value;
  }
  return std::nullopt;
}

}  // namespace rowcast::kafka
