#pragma once
#include <nlohmann/json.hpp>

#include "collector.h"

// The JSON of the routes that are not metrics.
namespace rowcast::monitor {

using Report = nlohmann::ordered_json;

Report health_report(const Health& health);
// For the status page.
Report status_report(const MonitorConfig& config, const Collector& collector);
// Waits until all that the binlog holds now is delivered, or until the time is up or `stopping` is set.
Report diagnostic_report(const MonitorConfig& config, const Collector& collector,
                         const std::atomic<bool>& stopping);

}  // namespace rowcast::monitor
