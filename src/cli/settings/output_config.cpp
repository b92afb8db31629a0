#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/cli/settings.h"

namespace rowcast {
namespace {

RoutingConfig routing_config(const Options& options, const std::optional<Routing>& wanted) {
  RoutingConfig routing;
  routing.to_broker = wanted.has_value();
  routing.enabled = routing.to_broker || options.flag("output_records");
  if (!routing.enabled) return routing;
  if (wanted) {
    routing.topic_option = wanted->topic_option;
    routing.names = wanted->names;
    routing.native_headers = wanted->native_headers;
  }
  routing.topic = wanted ? wanted->topic : options.text(routing.topic_option);
  routing.ddl_topic = options.text("ddl_kafka_topic");
  routing.dead_letter_topic = options.text("dead_letter_topic");
  routing.key_format = options.choice<KeyFormat>("kafka_key_format");
  routing.partition_hash = options.choice<PartitionHash>("kafka_partition_hash");
  routing.partition_by = options.choice<PartitionBy>("producer_partition_by");
  if (routing.partition_by != PartitionBy::kColumn) return routing;

  const std::string columns = options.text("producer_partition_columns");
  for (const std::string_view column : split_list(columns, ','))
    routing.partition_columns.emplace_back(column);
  if (routing.partition_columns.empty()) {
    throw Error("producer_partition_by=column needs columns. Add --producer_partition_columns=NAME,...");
  }
  if (!options.given("producer_partition_by_fallback")) {
    throw Error(
        "producer_partition_by=column needs a rule for rows without those columns. Add, for example, "
        "--producer_partition_by_fallback=table.");
  }
  routing.partition_fallback =
      options.choice<PartitionBy>("producer_partition_by", options.text("producer_partition_by_fallback"));
  return routing;
}

}  // namespace

OutputConfig output_config(const Options& options, const std::optional<Routing>& routing) {
  OutputConfig config;
  config.ddl = options.flag("output_ddl");
  config.commit_info = options.flag("output_commit_info");
  config.xoffset = options.flag("output_xoffset");
  config.nulls = options.flag("output_nulls");
  config.binlog_position = options.flag("output_binlog_position");
  config.gtid_position = options.flag("output_gtid_position");
  config.server_id = options.flag("output_server_id");
  config.thread_id = options.flag("output_thread_id");
  config.schema_id = options.flag("output_schema_id");
  config.row_query = options.flag("output_row_query");
  config.row_query_max_length = options.number("row_query_max_length");
  config.primary_keys = options.flag("output_primary_keys");
  config.primary_key_columns = options.flag("output_primary_key_columns");
  config.push_timestamp = options.flag("output_push_timestamp");
  config.null_zerodates = options.flag("output_null_zerodates");
  config.camel_case = options.text("output_naming_strategy") == "underscore_to_camelcase";
  config.encrypt = options.choice<Encryption>("encrypt");
  config.secret_key = options.text("secret_key");
  config.routing = routing_config(options, routing);

  if (config.gtid_position && options.are_for_daemon() && !options.flag("gtid_mode")) {
    throw Error("output_gtid_position needs gtid_mode. Add --gtid_mode=true.");
  }
  if (config.encrypt != Encryption::kNone && config.secret_key.empty()) {
    throw Error("encrypt needs a key. Add a secret_key of 16, 24 or 32 bytes.");
  }
  return config;
}

}  // namespace rowcast
