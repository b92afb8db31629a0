#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/base/text.h"
#include "rowcast/check/checks.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"
#include "wiring.h"

namespace rowcast {
namespace {

std::string topic_template(const Options& options, const char* option) {
  if (options.text("output_format") != "debezium") return options.text(option);
  const auto value = [&](const char* name, const char* otherwise) {
    return options.given(name) ? options.text(name) : otherwise;
  };
  const std::string place = options.text("producer") == "pulsar" ? pulsar_topic_prefix(options) : "";
  return place + value("debezium.topic.prefix", "rowcast") + value("debezium.topic.delimiter", ".") +
         "%{table}";
}

void check_destination(const Options& options, const Filter& filter, Findings& findings) {
  const std::string producer = options.text("producer");
  if (producer == "file") return check::output_file(options.text("output_file"), findings);
  if (producer == "sql") return check::sql_target(copy_config(options, filter).url, findings);
  if (producer == "pulsar")
    return check::pulsar(pulsar_settings(options), topic_template(options, "pulsar_topic"), findings);
  if (producer != "kafka")
    return findings.pass("destination", "Messages go to " + describe_destination(options) + '.');
  std::vector<std::string> topics = {topic_template(options, "kafka_topic")};
  for (const char* option : {"ddl_kafka_topic", "dead_letter_topic"}) {
    if (options.given(option)) topics.push_back(options.text(option));
  }
  check::kafka(kafka_config(options), topics, findings);
}

constexpr const char* kGradeNames[] = {"ok", "warning", "error"};

std::string findings_as_json(const Findings& findings) {
  using Json = nlohmann::ordered_json;
  Json all = Json::array();
  for (const Finding& finding : findings.all()) {
    all.push_back({{"result", kGradeNames[static_cast<int>(finding.grade)]},
                   {"subject", finding.subject},
                   {"finding", finding.text},
                   {"fix", finding.fix.empty() ? Json() : Json(finding.fix)}});
  }
  const Json report = {{"can_stream", findings.count(Grade::kError) == 0}, {"findings", all}};
  return compact_json(report) + '\n';
}

std::string findings_as_text(const Findings& findings) {
  std::string text;
  for (const Finding& finding : findings.all()) {
    text += fmt::format("{:<8} {:<12} {}\n", kGradeNames[static_cast<int>(finding.grade)], finding.subject,
                        printable(finding.text));
    if (!finding.fix.empty()) text += fmt::format("{:<21} Fix: {}\n", "", printable(finding.fix));
  }
  const std::size_t errors = findings.count(Grade::kError);
  return text + fmt::format("\nrowcast {} stream. Errors: {}. Warnings: {}.\n",
                            errors == 0 ? "can" : "cannot", errors, findings.count(Grade::kWarning));
}

}  // namespace

int check_command(const Options& options) {
  PipelineConfig pipeline = pipeline_config(options);
  const Destination destination(options, pipeline);
  (void)monitor_config(options);
  const std::vector<Endpoint> endpoints = source_endpoints(options);
  const bool gtid_mode = options.flag("gtid_mode");
  Findings findings;

  std::optional<StateConfig> state;
  Findings of_state;
  of_state.attempt("state", [&] { state = state_config(options, true); });
  if (state) pipeline.filter.hide_state(state->hidden_database());

  std::optional<Source> source;
  if (check::servers(endpoints, {pipeline.filter, gtid_mode, options.flag("local_writes_only")}, findings))
    source.emplace(endpoints, gtid_mode);
  if (state) {
    of_state.attempt("state", [&] {
      check::state(*state, *open_state(*state), init_position(options), source ? &*source : nullptr,
                   of_state);
    });
  }
  findings.append(of_state);
  findings.attempt("destination", [&] { check_destination(options, pipeline.filter, findings); });

  File::standard_output().write(options.flag("json") ? findings_as_json(findings)
                                                     : findings_as_text(findings));
  return findings.count(Grade::kError) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace rowcast
