#include <fmt/format.h>

#include "rowcast/base/log.h"
#include "rowcast/cli/settings.h"
#include "rowcast/formats/formats.h"
#include "rowcast/formats/naming.h"
#include "rowcast/transform/javascript.h"

namespace rowcast {
namespace {

// Makes one Format, so that bad options are refused now and not on a worker's thread.
FormatFactory checked(FormatFactory factory) {
  factory();
  return factory;
}

FormatFactory maxwell_factory(const Options& options, OutputConfig config) {
  constexpr std::size_t kLargestScript = std::size_t{16} << 20;
  if (const std::string path = options.text("javascript"); !path.empty()) {
    // A change of the filter makes a new format, and the script's state goes on through that.
    static const auto kScript = load_javascript(path, options.file_text("javascript", kLargestScript));
    config.script = kScript;
  }
  return checked([config] { return make_maxwell_format(config); });
}

FormatChoice debezium_choice(const Options& options, const OutputConfig& output, PipelineConfig& pipeline) {
  const auto config =
      std::make_shared<const DebeziumConfig>(DebeziumConfig::parse(options.under("debezium.")));
  for (const char* name :
       {"kafka_topic", "ddl_kafka_topic", "kafka_key_format", "producer_partition_by", "output_ddl"}) {
    if (options.given(name))
      log::warn("{} has no effect with output_format=debezium, which has properties of its own.", name);
  }
  pipeline.filter.narrow([config](const TableName& name) { return config->captures(name); });
  if (!config->ignores_builtin.value_or(true)) pipeline.filter.admit_server_databases();
  for (const std::string& database : config->named_databases) pipeline.filter.note_named(database);
  tell_hidden_columns(options, config, pipeline.filter);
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
  return {checked([output, config] { return make_debezium_format(output, *config); }),
          config->heartbeat_interval};
}

}  // namespace

void tell_hidden_columns(const Options& options, const std::shared_ptr<const DebeziumConfig>& debezium,
                         Filter& filter) {
  const ExcludedColumns excluded(options.text("exclude_columns"));
  const bool has_rules = debezium && debezium->has_column_rules();
  if (excluded.empty() && !has_rules) return;
  filter.set_hidden_columns({[=](const TableName& table, std::string_view column) {
                               return excluded.contains(table, column) ||
                                      (has_rules && debezium->hides(table, column));
                             },
                             [=](const TableName& table) { return has_rules || excluded.may_cover(table); }});
}

FormatChoice choose_format(const Options& options, const std::optional<Routing>& routing,
                           PipelineConfig& pipeline) {
  const std::string format = options.text("output_format");
  const OutputConfig config = output_config(options, routing);
  if (format == "debezium") return debezium_choice(options, config, pipeline);
  if (!options.under("debezium.").empty())
    log::warn("The debezium.* options have no effect without output_format=debezium.");
  tell_hidden_columns(options, nullptr, pipeline.filter);
  if (format == "maxwell") return {maxwell_factory(options, config)};
  if (format == "canal") return {checked([config] { return make_canal_format(config); })};
  if (options.flag("output_records") && !config.routing.to_broker) {
    throw Error(
        "output_records writes JSON, which cannot hold an Avro record. Leave it out: the file is then an "
        "Avro container.");
  }
  return {checked([config] { return make_avro_format(config); })};
}

}  // namespace rowcast
