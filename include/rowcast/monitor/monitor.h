#pragma once
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rowcast/replicator/metrics.h"

namespace rowcast {

struct HttpConfig {
  std::string address;
  int port = 0;
  std::string prefix;  // Empty, or with a slash at its start and none at its end.
  bool serves_metrics = false;
  std::optional<std::chrono::milliseconds> diagnostic_timeout;  // Without it there is no /diagnostic.

  // Without these there is no /config. Setting throws Error for bad rules, and says if they hold yet.
  std::function<std::string()> filter;
  std::function<bool(const std::string&)> set_filter;
  std::string config_token;
};

struct DatadogConfig {
  std::string host;
  std::uint16_t port = 0;
  std::chrono::seconds interval{0};
  std::vector<std::string> tags;
};

struct MonitorConfig {
  std::string client_id;
  std::string producer;
  std::string destination;
  std::string state_database;
  std::string metrics_prefix;
  std::optional<HttpConfig> http;
  std::optional<DatadogConfig> datadog;
  std::optional<std::chrono::seconds> log_interval;
  std::string health_file;
};

// Shows the pipeline, on threads of its own, in each way that is asked for and to systemd if that listens.
class Monitor {
 public:
  // Throws Error if it cannot listen, or write the health file.
  Monitor(MonitorConfig config, std::shared_ptr<const PipelineMetrics> pipeline);
  ~Monitor();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace rowcast
