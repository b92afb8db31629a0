#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "rowcast/base/compact_json.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"
#include "rowcast/replicator/backlog.h"

namespace rowcast {
namespace {

using Report = nlohmann::ordered_json;

Report snapshots_report(const SnapshotProgress& progress, SnapshotRequests& requests) {
  Report snapshots = Report::array();
  const auto add = [&](std::uint64_t request, const TableName& table, bool running, std::uint64_t rows,
                       std::uint64_t expected) {
    snapshots.push_back({{"request", request == 0 ? Report() : Report(request)},
                         {"database", table.database},
                         {"table", table.table},
                         {"state", running ? "running" : "waiting"},
                         {"rows", rows},
                         {"expected_rows", expected == 0 ? Report() : Report(expected)}});
  };
  for (const SnapshotJob& job : progress.jobs)
    add(job.request, job.table, job.started, job.rows, job.expected_rows);
  for (const SnapshotRequest& request : requests.due()) {
    if (std::ranges::count(progress.jobs, request.id, &SnapshotJob::request) == 0 &&
        request.id != progress.finished_request) {
      add(request.id, request.table, false, request.rows, request.expected_rows);
    }
  }
  return snapshots;
}

Report source_report(const Options& options, const Position& position, const std::string& state_database) {
  try {
    if (!options.given("user")) throw Error("Give the daemon's host, user and password to see the lag.");
    Source source(source_endpoints(options), position.by_gtid || options.flag("gtid_mode"));
    source.connect(&position);
    const Backlog backlog = measure_backlog(source, position, state_database);
    return {{"address", source.endpoint().address()},
            {"end", backlog.end.text()},
            {"bytes_behind", backlog.bytes_behind},
            {"lag_seconds", backlog.lag.count()},
            {"seconds_until_purge", backlog.until_purge ? Report(backlog.until_purge->count()) : Report()}};
  } catch (const Error& failure) {
    return {{"error", failure.what()}};
  }
}

std::string readable(const Report& report) {
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("{:<10} {}\n", label, printable(value));
  };
  const auto span = [](const Report& seconds) {
    return duration_text(std::chrono::seconds(seconds.get<std::int64_t>()));
  };
  line("Client", fmt::format("{}, {}", report["client_id"].get<std::string>(),
                             report["running"] ? "running" : "not running"));
  line("State", report["state"]);
  line("Position", report["position"]);
  if (report["gtid_set"].is_string()) line("GTID set", report["gtid_set"]);
  if (report["stuck"]) line("Stuck", "the next transaction stopped the daemon; its log has the remedy");
  if (const Report& source = report["source"]; source.contains("error")) {
    line("Lag", "unknown. " + source["error"].get<std::string>());
  } else {
    line("Source",
         fmt::format("{}, at {}", source["address"].get<std::string>(), source["end"].get<std::string>()));
    line("Lag", fmt::format("{}, {} bytes", span(source["lag_seconds"]), source["bytes_behind"].dump()));
    const Report& left = source["seconds_until_purge"];
    line("Purge",
         left.is_null() ? "the server purges no binlog by age" : "in " + span(left) + " at the earliest");
  }
  if (report["initial_snapshot"]) line("Snapshot", "the initial one is under way");
  for (const Report& snapshot : report["snapshots"]) {
    line("Snapshot",
         fmt::format(
             "{}: {}, {} rows{}{}", TableName{snapshot["database"], snapshot["table"]}.quoted(),
             snapshot["state"].get<std::string>(), snapshot["rows"].dump(),
             snapshot["expected_rows"].is_null() ? "" : " of about " + snapshot["expected_rows"].dump(),
             snapshot["request"].is_null() ? "" : ", request " + snapshot["request"].dump()));
  }
  return text;
}

}  // namespace

void status_command(const Options& options) {
  const StateConfig config = state_config(options, StateAccess::kRead);
  const auto store = open_existing_state(config);
  const Checkpoint checkpoint = *store->checkpoint();
  const Position& position = checkpoint.position;
  const Report report = {
      {"client_id", checkpoint.client_id},
      {"running", store->is_in_use()},
      {"state", store->describe()},
      {"position", position.at.text()},
      {"gtid_set", position.by_gtid && position.gtids ? Report(position.gtids->text()) : Report()},
      {"stuck", checkpoint.stuck},
      {"source", source_report(options, position, config.hidden_database())},
      {"initial_snapshot", checkpoint.snapshot.initial_after.has_value()},
      {"snapshots", snapshots_report(checkpoint.snapshot, *store->open_requests())}};
  File::standard_output().write(options.flag("json") ? compact_json(report) + '\n' : readable(report));
}

}  // namespace rowcast
