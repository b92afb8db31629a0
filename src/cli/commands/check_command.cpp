#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/base/text.h"
#include "rowcast/check/checks.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/output.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"

namespace rowcast {
namespace {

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
  const Output output(options, pipeline);
  (void)monitor_config(options);
  const std::vector<Endpoint> endpoints = source_endpoints(options);
  const bool gtid_mode = options.flag("gtid_mode");
  Findings findings;

  std::optional<StateConfig> state;
  Findings of_state;
  of_state.attempt("state", [&] { state = state_config(options, StateAccess::kRead); });
  if (state) pipeline.filter.hide_state(state->hidden_database());

  std::optional<Source> source;
  if (check::servers(endpoints,
                     {pipeline.filter, pipeline.transforms, gtid_mode, options.flag("local_writes_only"),
                      pipeline.output_ddl == DdlAudience::kCopy, pipeline.given_schema.get()},
                     findings))
    source.emplace(endpoints, gtid_mode);
  if (state) {
    of_state.attempt("state", [&] {
      check::state(*state, *open_state(*state), init_position(options), source ? &*source : nullptr,
                   of_state);
    });
  }
  findings.append(of_state);
  findings.attempt("destination", [&] { output.destination().check(findings); });

  File::standard_output().write(options.flag("json") ? findings_as_json(findings)
                                                     : findings_as_text(findings));
  return findings.count(Grade::kError) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace rowcast
