#pragma once
#include <array>
#include <span>
#include <string>
#include <vector>

#include "rowcast/replicator/metrics.h"

// Metrics in the kinds of Dropwizard, which Maxwell's dashboards expect, and the forms that they are sent in.
namespace rowcast::monitor {

// For each second.
struct Rates {
  double mean = 0;
  std::array<double, 3> recent{};  // Over 1, 5 and 15 minutes.
};

struct Metric {
  enum class Kind { kGauge, kCounter, kMeter, kHistogram, kTimer };

  std::string name;
  Kind kind = Kind::kGauge;
  std::string_view help;
  double value = 0;  // The count, for all but a gauge.
  Rates rates;
  std::vector<double> samples;  // Sorted; a timer's are seconds.
};

struct Metrics {
  std::string prefix;
  std::vector<Metric> all;
  std::vector<PipelineMetrics::TableRows> tables;
};

std::string as_dropwizard_json(const Metrics& metrics);
std::string as_prometheus_text(const Metrics& metrics);
std::vector<std::string> as_statsd_lines(const Metrics& metrics, std::span<const std::string> tags);
std::string as_log_line(const Metrics& metrics);

}  // namespace rowcast::monitor
