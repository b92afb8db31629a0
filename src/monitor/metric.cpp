#include "metric.h"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "rowcast/base/compact_json.h"

namespace rowcast::monitor {
namespace {

using Kind = Metric::Kind;

constexpr std::string_view kTableRows = "table.rows";

// One number of a metric, as Dropwizard's JSON and its Datadog reporter name it.
struct Figure {
  std::string_view in_json;
  std::string_view in_statsd;
  double value = 0;
};

struct Quantile {
  double share;
  std::string_view name;
};
constexpr Quantile kQuantiles[] = {{0.5, "p50"},  {0.75, "p75"}, {0.95, "p95"},
                                   {0.98, "p98"}, {0.99, "p99"}, {0.999, "p999"}};

bool has_samples(const Metric& metric) {
  return metric.kind == Kind::kHistogram || metric.kind == Kind::kTimer;
}

double quantile(const Metric& metric, double share) {
  const std::vector<double>& all = metric.samples;
  if (all.empty()) return 0;
  return all[std::min(static_cast<std::size_t>(share * static_cast<double>(all.size())), all.size() - 1)];
}

// A timer's durations are multiplied by `unit`.
std::vector<Figure> figures_of(const Metric& metric, double unit) {
  if (metric.kind == Kind::kGauge) return {{"value", "", metric.value}};
  std::vector<Figure> figures = {{"count", metric.kind == Kind::kCounter ? "" : "count", metric.value}};
  if (has_samples(metric)) {
    const std::vector<double>& all = metric.samples;
    const double scale = metric.kind == Kind::kTimer ? unit : 1;
    const auto size = static_cast<double>(std::max<std::size_t>(all.size(), 1));
    const double mean = std::accumulate(all.begin(), all.end(), 0.0) / size;
    double squares = 0;
    for (const double sample : all) squares += (sample - mean) * (sample - mean);
    figures.push_back({"max", "max", scale * quantile(metric, 1)});
    figures.push_back({"mean", "mean", scale * mean});
    figures.push_back({"min", "min", scale * quantile(metric, 0)});
    for (const Quantile& each : kQuantiles)
      figures.push_back(
          {each.name, each.name == "p50" ? "median" : each.name, scale * quantile(metric, each.share)});
    figures.push_back({"stddev", "stddev", scale * std::sqrt(squares / size)});
  }
  if (metric.kind == Kind::kMeter || metric.kind == Kind::kTimer) {
    figures.push_back({"m15_rate", "15MinuteRate", metric.rates.recent[2]});
    figures.push_back({"m1_rate", "1MinuteRate", metric.rates.recent[0]});
    figures.push_back({"m5_rate", "5MinuteRate", metric.rates.recent[1]});
    figures.push_back({"mean_rate", "meanRate", metric.rates.mean});
  }
  return figures;
}

std::string with_only(std::string text, std::string_view marks) {
  std::ranges::replace_if(
      text,
      [&](unsigned char c) { return std::isalnum(c) == 0 && marks.find(static_cast<char>(c)) == marks.npos; },
      '_');
  return text;
}

std::string prometheus_name(const Metrics& metrics, std::string_view name) {
  const bool starts_with_digit = std::isdigit(static_cast<unsigned char>(metrics.prefix.front())) != 0;
  return with_only(fmt::format("{}{}_{}", starts_with_digit ? "_" : "", metrics.prefix, name), ":");
}

prometheus::MetricFamily family_of(const Metrics& metrics, const Metric& metric) {
  prometheus::MetricFamily family{prometheus_name(metrics, metric.name), std::string(metric.help),
                                  prometheus::MetricType::Gauge};
  prometheus::ClientMetric& series = family.metric.emplace_back();
  series.gauge.value = series.counter.value = metric.value;
  if (metric.kind == Kind::kMeter) {
    family.name += "_total";
    family.type = prometheus::MetricType::Counter;
  } else if (has_samples(metric)) {
    family.type = prometheus::MetricType::Summary;
    series.summary.sample_count = static_cast<std::uint64_t>(metric.value);
    series.summary.sample_sum = std::nan("");  // Only the latest samples are kept.
    for (const Quantile& each : kQuantiles)
      series.summary.quantile.push_back({each.share, quantile(metric, each.share)});
  }
  return family;
}

}  // namespace

std::string as_dropwizard_json(const Metrics& metrics) {
  using Json = nlohmann::ordered_json;
  constexpr const char* kSections[] = {"gauges", "counters", "meters", "histograms", "timers"};
  Json all = {{"version", "4.0.0"}};
  for (const char* section : kSections) all[section] = Json::object();
  for (const Metric& metric : metrics.all) {
    Json& entry = all[kSections[static_cast<int>(metric.kind)]][metrics.prefix + '.' + metric.name];
    for (const Figure& figure : figures_of(metric, 1)) {
      const bool is_whole = figure.in_json == "count" || figure.in_json == "value";
      entry[std::string(figure.in_json)] = is_whole ? Json(std::llround(figure.value)) : Json(figure.value);
    }
    if (metric.kind == Kind::kMeter) entry["units"] = "events/second";
    if (metric.kind == Kind::kTimer)
      entry.update({{"duration_units", "seconds"}, {"rate_units", "calls/second"}});
  }
  return compact_json(all);
}

std::string as_prometheus_text(const Metrics& metrics) {
  std::vector<prometheus::MetricFamily> families;
  for (const Metric& metric : metrics.all) families.push_back(family_of(metrics, metric));
  families.push_back(
      {prometheus_name(metrics, kTableRows) + "_total", "Rows by table.", prometheus::MetricType::Counter});
  for (const PipelineMetrics::TableRows& each : metrics.tables) {
    prometheus::ClientMetric& series = families.back().metric.emplace_back();
    series.label = {{"database", each.table.database}, {"table", each.table.table}};
    series.counter.value = static_cast<double>(each.rows);
  }
  return prometheus::TextSerializer().Serialize(families);
}

std::vector<std::string> as_statsd_lines(const Metrics& metrics, std::span<const std::string> tags) {
  constexpr std::string_view kTagMarks = "-./";
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, std::string_view part, double value,
                       std::vector<std::string> own) {
    for (const std::string& tag : tags) own.push_back(with_only(tag, "-./:"));
    lines.push_back(fmt::format("{}.{}{}{}:{}|g{}{}", with_only(metrics.prefix, "."), name,
                                part.empty() ? "" : ".", part, value, own.empty() ? "" : "|#",
                                fmt::join(own, ",")));
  };
  for (const Metric& metric : metrics.all) {
    for (const Figure& figure : figures_of(metric, 1000))
      add(metric.name, figure.in_statsd, figure.value, {});
  }
  for (const PipelineMetrics::TableRows& each : metrics.tables) {
    add(kTableRows, "", static_cast<double>(each.rows),
        {"database:" + with_only(each.table.database, kTagMarks),
         "table:" + with_only(each.table.table, kTagMarks)});
  }
  return lines;
}

std::string as_log_line(const Metrics& metrics) {
  std::string line = "Metrics:";
  for (const Metric& metric : metrics.all) {
    line += fmt::format(" {}.{}", metrics.prefix, metric.name);
    if (has_samples(metric)) {
      line += fmt::format(".p99={:g}", quantile(metric, 0.99));
    } else if (metric.kind == Kind::kMeter) {
      line += fmt::format(".m1_rate={:.1f}", metric.rates.recent[0]);
    } else {
      line += fmt::format("={:.0f}", metric.value);
    }
  }
  return line;
}

}  // namespace rowcast::monitor
