#include "rowcast/base/log.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/settings.h"
#include "rowcast/destinations/registry.h"

namespace rowcast {
namespace {

std::string path_prefix(const Options& options) {
  const std::string given = options.text("http_path_prefix");
  std::string prefix;
  for (const std::string_view part : split_list(given, '/')) prefix.append("/").append(part);
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/-_.~").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!std::ranges::all_of(prefix, is_plain) || prefix.size() > 200)
    throw Error(
        "http_path_prefix may hold up to 200 letters, digits and the marks / - _ . ~, such as /rowcast.");
  return prefix;
}

std::optional<HttpConfig> http_config(const Options& options, bool is_listed) {
  HttpConfig http;
  http.address = options.text("http_bind_address");
  http.port = static_cast<int>(options.number("http_port"));
  http.prefix = path_prefix(options);
  http.config_token = options.text("http_config_token");
  const bool is_implied = http.port != 8080 || options.given("http_bind_address") || !http.prefix.empty();
  http.serves_metrics = options.given("metrics_type") ? is_listed : is_implied;
  if (options.flag("http_diagnostic"))
    http.diagnostic_timeout.emplace(options.number("http_diagnostic_timeout"));
  if (http.serves_metrics || http.diagnostic_timeout || options.flag("http_config")) return http;
  if (options.given("http_port")) log::warn("http_port has no effect. Add http to metrics_type.");
  return std::nullopt;
}

std::optional<DatadogConfig> datadog_config(const Options& options) {
  if (options.text("metrics_datadog_type") != "udp") {
    log::warn("metrics_datadog_type=http is not supported, so Datadog gets nothing. Use udp, and its agent.");
    return std::nullopt;
  }
  DatadogConfig datadog{options.text("metrics_datadog_host"),
                        static_cast<std::uint16_t>(options.number("metrics_datadog_port")),
                        std::chrono::seconds(options.number("metrics_datadog_interval"))};
  const std::string tags = options.text("metrics_datadog_tags");
  for (const std::string_view tag : split_list(tags, ',')) datadog.tags.emplace_back(tag);
  return datadog;
}

}  // namespace

MonitorConfig monitor_config(const Options& options) {
  MonitorConfig config;
  config.client_id = options.text("client_id");
  config.producer = options.text("producer");
  config.destination = configure_destination(options)->describe();
  config.metrics_prefix = options.text("metrics_prefix");
  config.health_file = options.text("health_file");

  // Maxwell searches for the words, so any separator will do.
  std::string types = to_ascii_lower(options.text("metrics_type"));
  const auto take = [&](std::string_view type) {
    const std::size_t at = types.find(type);
    if (at != std::string::npos) types.erase(at, type.size());
    return at != std::string::npos;
  };
  config.http = http_config(options, take("http"));
  if (take("datadog")) config.datadog = datadog_config(options);
  if (take("slf4j")) config.log_interval.emplace(options.number("metrics_slf4j_interval"));
  for (const std::string_view other : split_list(types, ','))
    log::warn("metrics_type={} has no effect. rowcast has http, slf4j and datadog.", other);
  return config;
}

}  // namespace rowcast
