#pragma once
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rowcast/binlog/range.h"
#include "rowcast/delivery/requirements.h"
#include "rowcast/formats/format.h"
#include "rowcast/formats/output_config.h"
#include "rowcast/monitor/monitor.h"
#include "rowcast/mysql/endpoint_options.h"
#include "rowcast/mysql/source.h"
#include "rowcast/options/options.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/state_store.h"

// The options as each module takes them; src/cli/settings has a file for each module. Each function throws
// Error for options that do not fit together, and may log warnings, so call it once.
namespace rowcast {

struct InputConfig;

PipelineConfig pipeline_config(const Options& options);
Source source_of(const Options& options, bool gtid_mode);
TableName table_option(const Options& options);
std::optional<Coordinates> init_position(const Options& options);
Bound bound_option(const Options& options, std::string_view name);

enum class StateAccess { kRead, kWrite };

// Decides where the state is: its `database` is empty if that is the directory. It may ask the server.
StateConfig state_config(const Options& options, StateAccess access);
std::unique_ptr<StateStore> open_state(const StateConfig& config);
// Throws Error if the state has no checkpoint.
std::unique_ptr<StateStore> open_existing_state(const StateConfig& config);

// `routing` is what the destination asks for.
OutputConfig output_config(const Options& options, const std::optional<Routing>& routing);

struct FormatChoice {
  FormatFactory factory;
  std::chrono::milliseconds heartbeat_interval{0};
};
// Also tells the pipeline what that format needs of it.
FormatChoice choose_format(const Options& options, const std::optional<Routing>& routing,
                           PipelineConfig& pipeline);

// The caller adds the state's database, and the functions behind /config.
MonitorConfig monitor_config(const Options& options);

// What a command does at the end of a topic, unless `follow` or `stop_at_end` says.
enum class AtEndOfTopic { kStop, kWait };
InputConfig input_config(const Options& options, AtEndOfTopic by_default);

}  // namespace rowcast
