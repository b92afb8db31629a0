#pragma once
#include <memory>
#include <string_view>

#include "rowcast/binlog/range.h"
#include "rowcast/cli/options.h"
#include "rowcast/delivery/producer.h"
#include "rowcast/destinations/sql/sql_producer.h"
#include "rowcast/formats/format.h"
#include "rowcast/input/input.h"
#include "rowcast/monitor/monitor.h"
#include "rowcast/mysql/source.h"
#include "rowcast/replicator/pipeline_config.h"
#include "rowcast/state/state_store.h"

// The parts that more than one subcommand builds from its options.
namespace rowcast {

struct DebeziumConfig;

PipelineConfig pipeline_config(const Options& options);
Source source_of(const Options& options, bool gtid_mode);
TableName table_option(const Options& options);

// Decides where the state is: its `database` is empty if that is the directory. It may ask the server.
StateConfig state_config(const Options& options, bool read_only);
std::unique_ptr<StateStore> open_state(const StateConfig& config);
// Throws Error if it has no checkpoint.
std::unique_ptr<StateStore> open_existing_state(const StateConfig& config);

// The pipeline keeps them out of what no format can see into, such as a statement's text. `debezium` may be
// null.
void tell_hidden_columns(const Options& options, const std::shared_ptr<const DebeziumConfig>& debezium,
                         Filter& filter);
struct FormatChoice {
  FormatFactory factory;
  std::chrono::milliseconds heartbeat_interval{0};
};
// Also tells the pipeline what that format needs of it.
FormatChoice choose_format(const Options& options, PipelineConfig& pipeline);

// Where the daemon delivers to. The options and the pipeline's settings must outlive it and its producers.
class Destination {
 public:
  // Checks the options and tells the pipeline what it needs, without changing the destination.
  Destination(const Options& options, PipelineConfig& pipeline);

  [[nodiscard]] std::chrono::milliseconds heartbeat_interval() const { return format_.heartbeat_interval; }
  // Once, or again after sql::TargetLost.
  std::unique_ptr<Producer> open(Counter& refused_messages);

 private:
  const Options& options_;
  PipelineConfig& pipeline_;
  FormatChoice format_;
  bool has_located_copy_ = false;
};

// Without any password.
std::string describe_destination(const Options& options);
// The caller adds the state's database, and the functions behind /config.
MonitorConfig monitor_config(const Options& options);
std::optional<Coordinates> init_position(const Options& options);

// It refers to `filter`.
sql::CopyConfig copy_config(const Options& options, const Filter& filter);
sql::Cadence copy_cadence(const Options& options);
// Leaves out the server's own databases, and the copy itself. False if it could not ask where the copy is.
bool narrow_to_copy(const Options& options, Filter& filter);
InputConfig input_config(const Options& options, bool follows_brokers);
PulsarSettings pulsar_settings(const Options& options);

Bound bound_option(const Options& options, std::string_view name);

}  // namespace rowcast
