#include "ack_watchdog.h"
#include "reconfiguration.h"
#include "rowcast/base/log.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/output.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/scheduling.h"
#include "rowcast/pipeline/daemon.h"
#include "signal_watcher.h"
#include "stream.h"

namespace rowcast {

void run_command(const Options& options, const std::function<Options()>& load_again) {
  ask_for_short_time_slices();  // A row passes two threads, and each could wait out another program's turn.
  Controls controls;
  const auto metrics =
      std::make_shared<PipelineMetrics>(std::chrono::seconds(options.number("metrics_age_slo")));
  Reconfiguration reconfiguration(options, controls, *metrics);
  const SignalWatcher signals(controls, [&] {
    controls.checkpoint = true;
    reconfiguration.reload(load_again);
  });
  auto stream = std::make_unique<Stream>(options);
  const std::uint32_t first_scope = stream->config.scopes.front();
  MonitorConfig monitoring = monitor_config(options);
  Source source = source_of(options, options.flag("gtid_mode"));
  if (!options.flag("local_writes_only")) source.require_logged_replication();
  const StateConfig state =
      state_config(options, options.flag("replay") ? StateAccess::kRead : StateAccess::kWrite);

  monitoring.state_database = state.hidden_database();
  if (options.flag("http_config")) {
    monitoring.http->filter = [&] { return reconfiguration.filter(); };
    monitoring.http->set_filter = [&](const std::string& rules) {
      reconfiguration.request_filter(rules);
      return reconfiguration.await_taken();
    };
  }
  const Monitor monitor(std::move(monitoring), metrics);

  if (state.stands_by) metrics->enter(PipelineMetrics::Phase::kStandby);
  // The lock comes before the producer, so that a second instance touches no destination.
  const auto store = open_state(state);
  metrics->enter(PipelineMetrics::Phase::kStarting);
  // The refusal of a checkpoint that this version cannot read comes before it too.
  const auto saved = store->checkpoint();
  const bool is_copy = stream->output.requirements().payload == Payload::kRows;
  if (saved && !is_copy && stream->config.initial_snapshot && !saved->snapshot.initial_after)
    log::info("snapshot=initial counts only at a first start. `rowcast bootstrap` copies a table again.");
  const AckWatchdog watchdog(std::chrono::milliseconds(options.number("producer_ack_timeout")),
                             stream->config.destination, *metrics, controls);
  for (bool recaptures = stream->config.recapture_schema;; recaptures = false) {
    if (controls.restart) {
      stream = std::make_unique<Stream>(options.with("filter", reconfiguration.take_filter()));
      stream->config.recapture_schema = recaptures;
      stream->config.scopes.push_back(first_scope);  // The next start may have either filter.
      log::info("Going on with the filter \"{}\".", stream->config.pipeline.filter_text);
    }
    stream->config.pipeline.filter.hide_state(state.hidden_database());
    run_through_outages(*stream, source, *store, controls, *metrics);
    if (controls.stop || !controls.restart) return;
    controls.delivering = false;
  }
}

}  // namespace rowcast
