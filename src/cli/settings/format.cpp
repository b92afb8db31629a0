#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/cli/settings.h"
#include "rowcast/formats/formats.h"
#include "rowcast/transform/transform_options.h"

namespace rowcast {
namespace {

// Makes one Format, so that bad options are refused now and not on a worker's thread.
FormatFactory checked(FormatFactory factory) {
  factory();
  return factory;
}

// Some options of a format hide values too. The pipeline and the format get the same transforms.
void set_transforms(const Options& options, ValueRules value_rules, OutputConfig& output,
                    PipelineConfig& pipeline) {
  TransformConfig config = transform_config(options);
  config.value_rules = std::move(value_rules);
  config.encrypts_rows = output.encrypt != Encryption::kNone;
  if (config.encrypts_rows && config.key_secret.empty()) config.key_secret = output.secret_key;
  pipeline.transforms = output.transforms = Transforms(std::move(config));
}

FormatChoice debezium_choice(const Options& options, OutputConfig output, PipelineConfig& pipeline) {
  const auto config = std::make_shared<const DebeziumConfig>(
      DebeziumConfig::parse(options.under("debezium."), output.routing.names));
  for (const char* name :
       {"kafka_topic", "ddl_kafka_topic", "kafka_key_format", "producer_partition_by", "output_ddl"}) {
    if (options.given(name))
      log::warn("{} has no effect with output_format=debezium, which has properties of its own.", name);
  }
  pipeline.filter.narrow([config](const TableName& name) { return config->captures(name); });
  if (!config->ignores_builtin.value_or(true)) pipeline.filter.admit_server_databases();
  for (const std::string& database : config->named_databases) pipeline.filter.note_named(database);
  set_transforms(options, config->value_rules, output, pipeline);
  for (const auto& [name, value] : options.under("debezium.")) {
    if (name.ends_with(".list") && !name.starts_with("column."))
      pipeline.filter_text += fmt::format("\n{}={}", name, value);
  }
  pipeline.output_ddl = config->schema_changes ? DdlAudience::kDebezium : DdlAudience::kNone;
  if (options.given("debezium.skipped.operations")) {
    pipeline.output_truncate = !config->skips('t');
    pipeline.no_truncate_option = "debezium.skipped.operations";
  }
  pipeline.output_row_query = config->include_query;
  output.ddl = config->schema_changes;
  return {checked([output, config] { return with_script(make_debezium_format(output, *config), output); }),
          config->heartbeat_interval};
}

FormatChoice plain_choice(const Options& options, const std::optional<Routing>& routing,
                          PipelineConfig& pipeline) {
  const std::string format = options.text("output_format");
  OutputConfig config = output_config(options, routing);
  config.script = configured_script(options);
  if (format == "debezium") return debezium_choice(options, config, pipeline);
  if (!options.under("debezium.").empty())
    log::warn("The debezium.* options have no effect without output_format=debezium.");
  set_transforms(options, {}, config, pipeline);
  if (format == "maxwell") return {checked([config] { return make_maxwell_format(config); })};
  if (format == "canal")
    return {checked([config] { return with_script(make_canal_format(config), config); })};
  if (options.flag("output_records") && !config.routing.to_broker) {
    throw Error(
        "output_records writes JSON, which cannot hold an Avro record. Leave it out: the file is then an "
        "Avro container.");
  }
  return {checked([config] { return with_script(make_avro_format(config), config); })};
}

}  // namespace

FormatChoice choose_format(const Options& options, const std::optional<Routing>& routing,
                           PipelineConfig& pipeline) {
  FormatChoice choice = plain_choice(options, routing, pipeline);
  choice.factory = [inner = choice.factory, transforms = pipeline.transforms] {
    return with_masks(with_new_names(inner(), transforms), transforms);
  };
  return choice;
}

}  // namespace rowcast
