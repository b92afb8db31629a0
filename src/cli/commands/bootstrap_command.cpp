#include <thread>

#include "rowcast/base/log.h"
#include "rowcast/base/progress_meter.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"

namespace rowcast {
namespace {

SnapshotRequest existing_request(SnapshotRequests& requests, std::uint64_t id) {
  auto request = requests.find(id);
  if (!request)
    throw Error(
        "There is no bootstrap request {}. It may have been aborted; rowcast status lists the open ones.",
        id);
  return std::move(*request);
}

void monitor_request(SnapshotRequests& requests, std::uint64_t id) {
  SnapshotRequest request = existing_request(requests, id);
  for (ProgressMeter meter(request.table.quoted(), request.rows);
       request.stage != SnapshotRequest::Stage::kOver;) {
    meter.show(request.rows, request.expected_rows);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    request = existing_request(requests, id);
  }
  if (!request.failure.empty())
    throw Error("The bootstrap of {} has failed: {}.", request.table.quoted(), request.failure);
  log::info("The bootstrap of {} is complete: {} rows.", request.table.quoted(), request.rows);
}

}  // namespace

void bootstrap_command(const Options& options) {
  const bool names_table = options.given("database") || options.given("table");
  if (int{names_table} + int{options.given("abort")} + int{options.given("monitor")} != 1) {
    throw Error("rowcast bootstrap needs one of --database=NAME --table=NAME, --abort=ID and --monitor=ID.");
  }
  StateConfig config = state_config(options, StateAccess::kRead);
  auto store = open_existing_state(config);
  config.client_id = store->checkpoint()->client_id;
  store = open_state(config);
  const auto requests = store->open_requests();
  if (options.given("abort")) {
    const SnapshotRequest request = existing_request(*requests, options.number("abort"));
    requests->remove(request.id);
    if (request.stage == SnapshotRequest::Stage::kOver) {
      return log::warn(
          "Bootstrap request {} for {} was already over, after {} rows. Only its record was removed.",
          request.id, request.table.quoted(), request.rows);
    }
    return log::info("Aborted bootstrap request {} for {}.", request.id, request.table.quoted());
  }
  std::uint64_t id = options.number("monitor");
  if (names_table) {
    SnapshotRequest request{.table = table_option(options), .where = options.text("where")};
    if (options.given("comment")) request.comment = options.text("comment");
    id = requests->add(request);
    log::info("Made bootstrap request {0}. It goes on if this command is stopped; --abort={0} ends it.", id);
  }
  if (!store->is_in_use())
    log::warn("No daemon is running on the state in {}. The request waits for one.", store->describe());
  monitor_request(*requests, id);
}

}  // namespace rowcast
