#include "rowcast/checkpoint/seek.h"
#include "rowcast/cli/commands.h"
#include "rowcast/cli/settings.h"
#include "rowcast/io/file.h"

namespace rowcast {

void seek_command(const Options& options) {
  const Bound target = bound_option(options, "to");
  StateConfig state = state_config(options, StateAccess::kWrite);
  state.stands_by = false;
  const auto store = open_existing_state(state);
  Source source = source_of(options, options.flag("gtid_mode"));
  PipelineConfig config = pipeline_config(options);
  config.filter.hide_state(state.hidden_database());
  File::standard_output().write(seek(*store, source, config, options.text("client_id"), target));
}

}  // namespace rowcast
