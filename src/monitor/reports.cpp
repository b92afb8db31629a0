#include "reports.h"

#include <fmt/chrono.h>

#include "rowcast/base/log.h"

namespace rowcast::monitor {
namespace {

using namespace std::chrono_literals;

std::string utc_text(std::chrono::system_clock::time_point time) {
  return fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(time)));
}

Report busiest_tables(const PipelineMetrics& pipeline) {
  constexpr std::size_t kShown = 10;
  std::vector<PipelineMetrics::TableRows> tables = pipeline.tables();
  std::ranges::stable_sort(tables, std::greater(), &PipelineMetrics::TableRows::rows);
  tables.resize(std::min(tables.size(), kShown));
  Report report = Report::array();
  for (const PipelineMetrics::TableRows& each : tables)
    report.push_back({{"database", each.table.database}, {"table", each.table.table}, {"rows", each.rows}});
  return report;
}

Report check_report(const std::string& name, const std::string& resource, const std::string& fault,
                    const std::string& success) {
  return {{"name", name},
          {"success", fault.empty()},
          {"mandatory", true},
          {"resource", resource},
          {fault.empty() ? "message" : "error", fault.empty() ? success : fault}};
}

}  // namespace

Report health_report(const Health& health) {
  Report check = {{"healthy", health.is_good()}};
  if (!health.is_good()) check["message"] = health.fault();
  check["duration"] = 0;
  check["timestamp"] = utc_text(std::chrono::system_clock::now());
  return {{"MaxwellHealth", check}};
}

Report status_report(const MonitorConfig& config, const Collector& collector) {
  const PipelineMetrics::State state = collector.pipeline().state();
  const Health health = collector.health();
  const LagSample lag_sample = collector.lag_sample();
  const PipelineMetrics::Snapshot& snapshot = state.snapshot;
  const auto trouble = log::last_trouble();
  Report rates = Report::array();
  Report lags = Report::array();
  for (const Collector::Moment& moment : collector.history()) {
    rates.push_back(std::llround(moment.rows_per_second));
    lags.push_back(moment.lag_seconds);
  }
  return {
      {"client_id", config.client_id},
      {"phase", phase_name(state.phase)},
      {"healthy", health.is_good()},
      {"fault", health.is_good() ? Report() : Report(health.fault())},
      {"source", state.source ? Report(state.source->describe()) : Report()},
      {"destination", config.destination},
      {"position", state.source ? Report(state.delivered.text()) : Report()},
      {"rows", collector.pipeline().rows.value()},
      {"lag_seconds", std::chrono::duration<double>(health.lag).count()},
      {"bytes_behind", lag_sample.bytes_behind},
      {"seconds_until_purge", lag_sample.until_purge ? Report(lag_sample.until_purge->count()) : Report()},
      {"history", {{"rows_per_second", rates}, {"lag_seconds", lags}}},
      {"tables", busiest_tables(collector.pipeline())},
      {"snapshot", snapshot.tables_left == 0 ? Report()
                                             : Report({{"database", snapshot.table.database},
                                                       {"table", snapshot.table.table},
                                                       {"rows", snapshot.rows},
                                                       {"expected_rows", snapshot.expected_rows},
                                                       {"tables_left", snapshot.tables_left}})},
      {"last_error",
       trouble ? Report({{"time", utc_text(trouble->time)}, {"message", trouble->message}}) : Report()}};
}

Report diagnostic_report(const MonitorConfig& config, const Collector& collector,
                         const std::atomic<bool>& stopping) {
  const Clock::time_point asked = Clock::now();
  const auto timeout = *config.http->diagnostic_timeout;
  const auto has_arrived = [&] { return collector.lag_sample().in_step >= asked; };
  while (!has_arrived() && !stopping && Clock::now() - asked < timeout) std::this_thread::sleep_for(20ms);

  Health health = collector.health();
  if (!has_arrived() && health.source_fault.empty())
    health.source_fault =
        fmt::format("The end of the binlog was not delivered within {} ms.", timeout.count());
  const auto source = collector.pipeline().state().source;
  return {{"success", health.is_good()},
          {"checks",
           {check_report("binlog-connector", source ? source->endpoint().address() : "", health.source_fault,
                         fmt::format("Binlog lag is {}ms", health.lag.count())),
            check_report(config.producer + "-producer", config.destination, health.destination_fault,
                         "The destination keeps up.")}}};
}

}  // namespace rowcast::monitor
