#include "rowcast/monitor/monitor.h"

#include <fcntl.h>
#include <unistd.h>

#include <list>

#include "datadog.h"
#include "http_server.h"
#include "rowcast/base/log.h"
#include "rowcast/io/file.h"
#include "service_notifier.h"

namespace rowcast {

struct Monitor::Parts {
  MonitorConfig config;
  std::shared_ptr<const PipelineMetrics> pipeline;
  monitor::ServiceNotifier notifier{*pipeline};
  std::optional<monitor::Collector> collector;
  std::optional<monitor::HttpServer> http;
  std::list<Ticker> reporters;

  Parts(MonitorConfig given, std::shared_ptr<const PipelineMetrics> shown)
      : config(std::move(given)), pipeline(std::move(shown)) {}

  void write_health_file() const {
    File::open(config.health_file, O_WRONLY | O_CREAT | O_TRUNC).write("healthy\n");
  }

  void keep_health_file() const {
    try {
      if (collector->health().is_good()) return write_health_file();
      unlink(config.health_file.c_str());
    } catch (const Error& failure) {
      log::warn("{}", failure.what());
    }
  }
};

Monitor::Monitor(MonitorConfig given, std::shared_ptr<const PipelineMetrics> pipeline)
    : parts_(std::make_unique<Parts>(std::move(given), std::move(pipeline))) {
  Parts& parts = *parts_;
  const MonitorConfig& config = parts.config;
  if (!config.http && !config.datadog && !config.log_interval && config.health_file.empty()) return;
  const monitor::Collector& collector = parts.collector.emplace(config, parts.pipeline);
  if (config.http) parts.http.emplace(config, collector);
  if (config.datadog) {
    parts.reporters.emplace_back(config.datadog->interval,
                                 [&] { monitor::send_to_datadog(*config.datadog, collector.metrics()); });
  }
  if (config.log_interval)
    parts.reporters.emplace_back(*config.log_interval,
                                 [&] { log::info("{}", as_log_line(collector.metrics())); });
  if (!config.health_file.empty()) {
    parts.write_health_file();
    parts.reporters.emplace_back(std::chrono::seconds(1), [&] { parts.keep_health_file(); });
  }
}

Monitor::~Monitor() {
  parts_->reporters.clear();
  if (!parts_->config.health_file.empty()) unlink(parts_->config.health_file.c_str());
}

}  // namespace rowcast
