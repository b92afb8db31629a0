#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "rowcast/base/text.h"
#include "rowcast/cli/load_options.h"
#include "rowcast/destinations/registry.h"

// The options that belong to no one destination. Each destination declares its own in its folder.
namespace rowcast {
namespace {

using namespace declare;

constexpr OptionSpec other(Text name, Text advice = "") { return text(name, "VALUE", "", advice); }
constexpr OptionSpec other_flag(Text name, Text advice = "") { return flag(name, false, advice); }

constexpr Text kSslModes = "DISABLED|PREFERRED|REQUIRED|VERIFY_CA|VERIFY_IDENTITY";

constexpr OptionSpec kGeneral[] = {
    not_in_files(text("config", "FILE", "",
                      "A Java properties file, or YAML if its name ends in .yaml, .yml or .json. By default "
                      "config.properties, if the working directory has one.")),
    not_in_files(text("env_config", "VARIABLE", "", "A variable that holds options as one JSON object.")),
    text("env_config_prefix", "PREFIX", "", "Also read options from variables that start with this."),
    choice("log_level", "debug|info|warn|error", "info", "The least severity that is logged to stderr."),
    choice("log_format", "text|json", "text", "json makes each line an object with time, level and message."),
    size("memory_limit", "64M", 4U << 10, 1ULL << 40,
         "Total for queues, spools and batches; larger transactions spill to disk. One larger event is still "
         "accepted."),
    number("encoder_threads", "0", 0, 64,
           "How many threads encode a backlog; 0 follows the cores. The output does not depend on it."),
    not_in_files(text("help", "GROUP", "",
                      "Print the options: those in everyday use, one group, or all. markdown and man give "
                      "the reference, and bash, zsh and fish the completions.")),
    not_in_files(flag("version", false, "Print the version.")),
};

constexpr OptionSpec kMysql[] = {
    text(
        "host", "HOST[:PORT],...", "localhost",
        "The server. Several that hold the same GTIDs are tried in turn. An IPv6 address with a port goes in "
        "brackets."),
    number("port", "3306", 1, 65535, "The port of each host that names none."),
    text("user", "NAME", "", "An account with SELECT, REPLICATION SLAVE and REPLICATION CLIENT."),
    secret(text("password", "TEXT", "",
                "Its password. Other users can see flags, so prefer a file or a variable.")),
    choice(
        "ssl", kSslModes, "PREFERRED",
        "TLS, which is used where the server offers it. REQUIRED and above never fall back to plain text."),
    text("ssl_ca", "FILE", "",
         "The PEM certificates that must have signed the server's. Naming them asks for at least VERIFY_CA."),
    text("ssl_cert", "FILE", "", "A PEM client certificate. Naming one asks for at least REQUIRED."),
    text("ssl_key", "FILE", "", "The PEM key of that certificate."),
    text("jdbc_options", "KEY=VALUE&...", "",
         "connectTimeout is honoured, and sslMode, useSSL, requireSSL and verifyServerCertificate can raise "
         "ssl. Any other key that asks for protection is an error; the rest are warnings."),
    text("replication_host", "HOST[:PORT],...", "", "Read from here instead of host."),
    number("replication_port", "3306", 1, 65535, "The port for replication_host."),
    text("replication_user", "NAME", "", "The account for replication_host, which needs one."),
    secret(text("replication_password", "TEXT", "", "The password for replication_host.")),
    choice("replication_ssl", kSslModes, "", "TLS for replication_host; by default as ssl."),
    text("replication_jdbc_options", "KEY=VALUE&...", "", "jdbc_options for replication_host."),
    number(
        "replica_server_id", "", 1, UINT32_MAX,
        "The server id announced to the source. By default one is derived that differs between instances."),
    flag("binlog_heartbeat", true, "Ask the server for heartbeats, and reconnect when they stop."),
    number("replication_reconnection_retries", "0", 0, kMaxInt,
           "Attempts to reconnect after a lost stream; 0 is endless."),
    flag("local_writes_only", false,
         "Accept a replica or Galera node without log_replica_updates, whose binlog holds only the writes "
         "made on it."),
};

constexpr OptionSpec kOperation[] = {
    only(kDaemon, text("state_dir", "FOLDER", "rowcast-state",
                       "Holds the position, the schema history and spill files. If $STATE_DIRECTORY is set, "
                       "that is the default.")),
    text("client_id", "NAME", "maxwell", "Names this instance."),
    flag("gtid_mode", false,
         "Keep the position as a GTID set, which survives a failover. If a GTID_MODE variable exists, the "
         "default is true."),
    only(kDaemon, not_in_files(text("init_position", "FILE:OFFSET", "",
                                    "Start here. It is applied once and remembered, so a restart with the "
                                    "same value does not rewind."))),
    only(kDaemon, not_in_files(flag("replay", false, "Save neither positions nor schemas."))),
    only(kDaemon, not_in_files(flag("recapture_schema", false, "Capture the schema afresh at the start."))),
    only(kTopics,
         flag("stop_at_end", false, "Exit with 0 on reaching the end of the binlog, or of the input.")),
    only(kDaemon, number("max_schemas", "1000", 2, kMaxInt,
                         "The number of schema changes at which their history is compacted.")),
    flag("ignore_missing_schema", true,
         "Always so: a table that the filter excludes never stops the stream, whatever the value."),
    choice("on_statement_dml", "stop|skip", "stop",
           "What to do when statement-format DML writes a captured table."),
};

constexpr OptionSpec kState[] = {
    only(kDaemon, text("schema_database", "NAME", "maxwell",
                       "Keep the state in this database on host. If it is not given, the state is in "
                       "state_dir, unless that has none and this database holds rowcast's position, or "
                       "exists and the account may write to it.")),
    only(kDaemon,
         flag("ha", false,
              "Stand by while another instance with this client_id leads. The state is in schema_database.")),
    text("schema_host", "HOST[:PORT]", "",
         "Read table definitions from here, for a source that is a binlog proxy."),
    number("schema_port", "3306", 1, 65535, "The port for schema_host."),
    text("schema_user", "NAME", "", "The account for schema_host, which needs one."),
    secret(text("schema_password", "TEXT", "", "The password for schema_host.")),
    choice("schema_ssl", kSslModes, "", "TLS for schema_host; by default as ssl."),
    text("schema_jdbc_options", "KEY=VALUE&...", "", "jdbc_options for schema_host."),
};

constexpr OptionSpec kSnapshots[] = {
    only(kDaemon, choice("snapshot", "never|initial", "never",
                         "initial copies every captured table at the first start, and later each one that a "
                         "SQL copy lacks.")),
    number("snapshot_rows_per_second", "0", 0, kMaxInt, "Throttles snapshots; 0 is no limit."),
    number("snapshot_connections", "4", 1, 64,
           "How many connections a snapshot or verify may read rows through."),
    only(kDaemon, choice("bootstrapper", "async|sync|none", "async",
                         "none ignores bootstrap requests. The other two are alike: the stream flows on "
                         "during a snapshot.")),
    only(kDaemon | kDump,
         not_in_files(
             text("database", "NAME", "",
                  "The database of the table to copy, or of the tables for which schema_file names none."))),
    only(kBootstrap | kDump,
         not_in_files(text("table", "NAME", "", "The table to copy; without --database, DATABASE.TABLE."))),
    only(kBootstrap | kDump,
         not_in_files(text("where", "CONDITION", "", "Copy only the rows that meet this SQL condition."))),
    only(kBootstrap, not_in_files(text("comment", "TEXT", "", "Goes into each message of the bootstrap."))),
    only(kBootstrap, not_in_files(number("abort", "", 1, INT64_MAX, "Withdraw the request with this id."))),
    only(kBootstrap,
         not_in_files(number("monitor", "", 1, INT64_MAX, "Follow the request with this id to its end."))),
    only(kStatus | kRead | kCheck, not_in_files(flag("json", false, "Print JSON."))),
};

constexpr OptionSpec kOutput[] = {
    text("filter", "RULES", "",
         "Such as 'exclude: *.*, include: shop.*, exclude: shop./^tmp_/'. The last rule that matches wins."),
    text("exclude_columns", "LIST", "",
         "Columns to leave out, in any letter case: NAME, /REGEX/ or DATABASE.TABLE.COLUMN."),
    rules("mask",
          "Such as 'shop.users.email = hash, *.*./phone/ = redact'. An action is drop, null, redact, "
          "truncate:N or hash."),
    rules("rename", "New names for tables, such as 'shop.users = crm.customers, shop./^tbl_(.*)/ = *.$1'."),
    rules(
        "merge",
        "Puts many tables into one, such as '/^shard_/.orders = shop.orders'. Rows gain the column _source."),
    text("javascript", "FILE", "",
         "A script that can drop, reshape and route each row, in any format and in a SQL copy."),
    choice("output_format", "maxwell|debezium|avro|canal", "maxwell",
           "The format of messages. The output_* flags that add or shape members are for Maxwell's."),
    text("debezium.", "VALUE", "",
         "A property of Debezium or of JsonConverter, such as debezium.topic.prefix."),
    flag("output_commit_info", true, "Add xid, and commit on a transaction's last row."),
    flag("output_xoffset", true, "Add xoffset on its other rows, if output_commit_info is on."),
    flag("output_nulls", true, "Keep columns that are NULL."),
    flag("output_binlog_position", false, "Add position."),
    flag("output_gtid_position", false, "Add gtid. The daemon needs gtid_mode for this."),
    flag("output_server_id", false, "Add server_id."),
    flag("output_thread_id", false, "Add thread_id."),
    flag("output_schema_id", false, "Add schema_id."),
    flag("output_row_query", false, "Add query, where the server logs the statement behind a row."),
    number("row_query_max_length", "0", 0, kMaxInt, "Cut query to this many UTF-16 units; 0 is no limit."),
    flag("output_primary_keys", false, "Add primary_key, the key's values."),
    flag("output_primary_key_columns", false, "Add primary_key_columns, the key's names."),
    flag("output_push_timestamp", false, "Add push_ts, the time of sending."),
    flag("output_null_zerodates", false, "Write zero dates as null."),
    flag("output_ddl", false, "Also write a message for each schema change."),
    flag("output_truncate", true,
         "Write a message for TRUNCATE, and for a dropped, truncated or exchanged partition."),
    flag("output_records", false, "Write topic, key and value on each line of stdout or the file."),
    choice("output_naming_strategy", "none|underscore_to_camelcase", "none", "How to spell field names."),
    choice("encrypt", "none|data|all", "none", "Encrypt a row's values, or its whole message, with AES."),
    secret(text("secret_key", "KEY", "", "The key for encrypt: 16, 24 or 32 bytes.")),
    secret(text("mask_key", "KEY", "",
                "The secret for a mask's hash, and for the hash that a key holds in place of an excluded or "
                "encrypted column. With encrypt, secret_key is the default.")),
    flag("clear_keys", false, "Leave excluded and encrypted columns readable in keys, as Maxwell does."),
};

// They are for every destination with topics, though Maxwell has named some after Kafka.
constexpr OptionSpec kDelivery[] = {
    text("kafka_topic", "TEMPLATE", "maxwell",
         "The topic of rows; may hold %{database}, %{table} and %{type}."),
    text("ddl_kafka_topic", "TOPIC", "", "The topic of schema changes; by default as kafka_topic."),
    only(kDaemon | kApply,
         text("dead_letter_topic", "TEMPLATE", "",
              "Gets a stub for each message that is too large for the broker; for apply, each message "
              "that cannot be applied.")),
    choice("kafka_key_format", "hash|array", "hash", "The format of keys."),
    choice("kafka_partition_hash", "default|murmur3", "default", "The hash that picks a partition."),
    choice("producer_partition_by", "database|table|primary_key|transaction_id|thread_id|column|random",
           "database", "What is hashed to pick a partition."),
    text("producer_partition_columns", "LIST", "", "The columns for producer_partition_by=column."),
    choice("producer_partition_by_fallback", "database|table|primary_key|transaction_id|thread_id|random", "",
           "What is hashed when a row has none of those columns."),
    only(kDaemon, flag("exactly_once", false, "Commit messages and position in one Kafka transaction.")),
    only(kDaemon,
         flag("ignore_producer_error", false, "Log a message that is refused and carry on without it.")),
    only(kDaemon,
         number("producer_ack_timeout", "0", 0, kMaxInt,
                "Exit if a message is unacknowledged for this many milliseconds; 0 waits for ever.")),
};

constexpr OptionSpec kInput[] = {
    only(kRead | kApply, text("input", "URL", "",
                              "kafka://HOST:PORT/TOPIC (or TOPIC,TOPIC or ^REGEX), pulsar://HOST:PORT/TOPIC, "
                              "a file, or - for stdin.")),
    only(kRead | kApply,
         flag("follow", false,
              "Wait for more at the end. apply does so on a topic unless stop_at_end is given.")),
    only(kApply,
         text("dead_letter_file", "FILE", "", "Gets each message that cannot be applied, with the reason.")),
    only(kApply, text("tableName", "NAME", "",
                      "Take each message as a flat record of this table, as Pulsar's JDBC sink does.")),
    only(kApply, text("key", "LIST", "",
                      "The columns by which a flat record finds its row; by default the table's key.")),
    only(kApply, text("nonKey", "LIST", "", "The columns that it updates; by default all others.")),
    only(kApply, choice("insertMode", "INSERT|UPSERT|UPDATE", "INSERT",
                        "What a flat record without an ACTION does.")),
    only(kApply, choice("nullValueAction", "FAIL|DELETE", "FAIL", "What one with a null value does.")),
    only(kApply, flag("excludeNonDeclaredFields", false, "Write only the columns in key and nonKey.")),
    only(kApply, text("jdbcUrl", "URL", "", "As sql_url, with userName and password.")),
    only(kApply, text("userName", "NAME", "", "The account for jdbcUrl.")),
    only(kApply, number("batchSize", "", 0, kMaxInt, "As sql_batch_size.")),
    only(kApply, number("timeoutMs", "", 0, kMaxInt, "As sql_timeout_ms.")),
};

constexpr OptionSpec kPositions[] = {
    only(kDump,
         not_in_files(text("from", "POSITION", "",
                           "Where dump starts: FILE:OFFSET, a GTID set, a time, or an age such as 2h."))),
    only(kDump | kSeek, not_in_files(text("to", "POSITION", "",
                                          "Where dump ends, or where seek moves the position, in the forms "
                                          "FILE:OFFSET, a GTID set, a time or an age."))),
    text("schema_file", "FILE", "",
         "The CREATE TABLE statements of tables that cannot be learnt in another way, such as a dump."),
    only(kSeek | kApply,
         not_in_files(flag("skip", false,
                           "Makes seek step over the transaction that stopped the daemon, and apply go on "
                           "where it lacks changes: after a lost partition, a schema change that altered "
                           "values, or a rotated file that is gone."))),
};

constexpr OptionSpec kMonitoring[] = {
    only(kDaemon, text("metrics_type", "LIST", "",
                       "Any of http, slf4j (a line in the log) and datadog. Without it, a port, address or "
                       "path prefix other than the default implies http.")),
    only(kDaemon, text("metrics_prefix", "NAME", "MaxwellMetrics", "The first part of each metric's name.")),
    only(kDaemon,
         number("metrics_slf4j_interval", "60", 1, kMaxInt, "Seconds between lines of metrics in the log.")),
    only(kDaemon, number("metrics_age_slo", "2147483647", 0, kMaxInt,
                         "Seconds of age above which a delivery counts as late.")),
    only(kDaemon, choice("metrics_datadog_type", "udp|http", "udp", "http is a warning, and sends nothing.")),
    only(kDaemon, text("metrics_datadog_host", "HOST", "localhost", "Datadog's agent.")),
    only(kDaemon, number("metrics_datadog_port", "8125", 1, 65535, "Its UDP port.")),
    only(kDaemon, number("metrics_datadog_interval", "60", 1, kMaxInt, "Seconds between reports to it.")),
    only(kDaemon, text("metrics_datadog_tags", "TAG:VALUE,...", "", "Tags for every metric.")),
    only(kDaemon, number("http_port", "8080", 1, 65535, "The port of the status page and the other routes.")),
    only(kDaemon, text("http_bind_address", "ADDRESS", "0.0.0.0", "The address to listen on.")),
    only(kDaemon, text("http_path_prefix", "PATH", "/", "Goes before each route.")),
    only(kDaemon, flag("http_diagnostic", false, "Serve /diagnostic.")),
    only(kDaemon,
         number("http_diagnostic_timeout", "10000", 1, kMaxInt, "Milliseconds that /diagnostic waits.")),
    only(kDaemon, flag("http_config", false, "Serve /config, which reads and changes the filter.")),
    only(
        kDaemon,
        text("http_config_token", "TEXT", "",
             "A bearer token that /config then requires. Without one, only loopback can change the filter.")),
    only(kDaemon,
         text("health_file", "FILE", "", "Written each second while healthy, and removed otherwise.")),
};

constexpr Text kUseMemoryLimit = "memory_limit bounds the memory.";
constexpr Text kNeedsJvm = "It only makes sense on a JVM.";
constexpr Text kUseAgent = "Metrics reach Datadog only through its agent, over UDP.";

constexpr OptionSpec kNoEffect[] = {
    other("buffer_memory_usage", kUseMemoryLimit),
    other("binlog_event_queue_size", kUseMemoryLimit),
    other("maxQueueSize", kUseMemoryLimit),
    other_flag("useTransactions", "Rows always commit with their position."),
    other_flag("useJdbcBatch", kNeedsJvm),
    other("kafka_version", kNeedsJvm),
    other("jgroups_config", kNeedsJvm),
    other("raft_member_id", kNeedsJvm),
    other("custom_health.factory", kNeedsJvm),
    other_flag("metrics_jvm", kNeedsJvm),
    other("metrics_datadog_apikey", kUseAgent),
    other("metrics_datadog_site", kUseAgent),
};

constexpr OptionSpec kUnsupported[] = {
    other("custom_producer.factory", "Choose a built-in producer."),
    other_flag("master_recovery", "gtid_mode survives a failover."),
    not_in_files(other_flag("daemon", "Run rowcast under a supervisor such as systemd.")),
};

// Maxwell's producers and their options. Those that a registered destination has are left out of the table.
constexpr Text kMaxwellProducers =
    "kinesis|sqs|sns|pubsub|bigquery|nats|rabbitmq|redis|custom|profiler|buffer";

// clang-format off
constexpr OptionSpec kMaxwellProducerOptions[] = {
    other("custom_producer."),
    other("bigquery_project_id"), other("bigquery_dataset"), other("bigquery_table"),
    other("kinesis_stream"), other_flag("kinesis_md5_keys"), other("nats_url"), other("nats_subject"),
    other("pubsub_project_id"), other("pubsub_topic"), other("ddl_pubsub_topic"), other("pubsub_emulator"),
    other("pubsub_message_ordering_key"), other("pubsub_request_bytes_threshold"),
    other("pubsub_message_count_batch_size"), other("pubsub_publish_delay_threshold"),
    other("pubsub_retry_delay"), other("pubsub_retry_delay_multiplier"), other("pubsub_max_retry_delay"),
    other("pubsub_initial_rpc_timeout"), other("pubsub_rpc_timeout_multiplier"),
    other("pubsub_max_rpc_timeout"), other("pubsub_total_timeout"),
    other("rabbitmq_uri"), other("rabbitmq_host"), other("rabbitmq_port"), other("rabbitmq_user"),
    other("rabbitmq_pass"), other("rabbitmq_virtual_host"), other("rabbitmq_handshake_timeout"),
    other_flag("rabbitmq_use_ssl"), other("rabbitmq_exchange"), other("rabbitmq_exchange_type"),
    other_flag("rabbitmq_declare_exchange"), other_flag("rabbitmq_exchange_durable"),
    other_flag("rabbitmq_exchange_autodelete"), other_flag("rabbitmq_message_persistent"),
    other("rabbitmq_routing_key_template"),
    other("redis_host"), other("redis_port"), other("redis_auth"), other("redis_database"), other("redis_type"),
    other("redis_key"), other("redis_stream_json_key"), other("redis_sentinels"),
    other("redis_sentinel_master_name"),
    other("sns_topic"), other("sns_attrs"), other("sns_service_endpoint"), other("sns_signing_region"),
    other("sqs_queue_uri"), other("sqs_service_endpoint"), other("sqs_signing_region"),
};
// clang-format on

constexpr Text kUseFilter = "Use filter.";
constexpr Text kUseRedisKey = "Use redis_key.";

constexpr OptionSpec kRemoved[] = {
    other("include_dbs", kUseFilter),
    other("exclude_dbs", kUseFilter),
    other("include_tables", kUseFilter),
    other("exclude_tables", kUseFilter),
    other("blacklist_dbs", kUseFilter),
    other("blacklist_tables", kUseFilter),
    other("include_column_values", kUseFilter),
    other("kafka_partition_by", "Use producer_partition_by."),
    other("kafka_partition_columns", "Use producer_partition_columns."),
    other("kafka_partition_by_fallback", "Use producer_partition_by_fallback."),
    other("redis_pub_channel", kUseRedisKey),
    other("redis_list_key", kUseRedisKey),
    other("redis_stream_key", kUseRedisKey),
};

OptionGroup group(Text name, Text title, std::span<const OptionSpec> options,
                  Support support = Support::kSupported) {
  return {name, title, {options.begin(), options.end()}, support};
}

std::vector<Text> registered_names() {
  std::vector<Text> names;
  for (const RegisteredDestination& destination : registered_destinations())
    names.push_back(destination.name);
  return names;
}

std::vector<Text> missing_producers() {
  const std::vector<Text> registered = registered_names();
  std::vector<Text> names = split_list(kMaxwellProducers, '|');
  std::erase_if(names, [&](Text name) { return std::ranges::count(registered, name) > 0; });
  return names;
}

OptionSpec producer_option() {
  static const std::string kChoices = fmt::format("{}", fmt::join(registered_names(), "|"));
  static const std::string kMissing = fmt::format("{}", fmt::join(missing_producers(), "|"));
  return only(kDaemon, choice("producer", kChoices, "stdout", "Where messages go.", kMissing));
}

// An option of Maxwell's that a registered destination leaves undeclared must not pass as one of a missing
// producer, since it would then be ignored in silence. It counts as unknown instead.
std::vector<OptionSpec> options_of_missing_producers() {
  const std::vector<Text> missing = missing_producers();
  std::vector<OptionSpec> options;
  std::ranges::copy_if(kMaxwellProducerOptions, std::back_inserter(options), [&](const OptionSpec& spec) {
    const std::vector<Text> words = split_list(spec.name, '_');
    return std::ranges::find_first_of(words, missing) != words.end();
  });
  return options;
}

OptionTable assemble_table() {
  OptionTable table;
  table.add(group("general", "General", kGeneral));
  table.add(group("range", "For dump and seek", kPositions));
  table.add(group("mysql", "The source server", kMysql));
  table.add(group("operation", "Position and schema", kOperation));
  table.add(group("state", "State in MySQL, and standbys", kState));
  table.add(group("snapshot", "Snapshots and status", kSnapshots));
  table.add(group("output", "What messages hold", kOutput));
  table.add({"producer", "Where messages go", {producer_option()}});
  for (const RegisteredDestination& destination : registered_destinations()) {
    if (!destination.kind.options.options.empty()) table.add(destination.kind.options);
  }
  table.add(group("kafka", "Kafka, topics and keys", kDelivery));
  table.add(group("monitoring", "Monitoring", kMonitoring));
  table.add(group("input", "For read and apply", kInput));
  table.add(group("ignored", "Accepted with a warning, and without effect", kNoEffect, Support::kNoEffect));
  table.add(group("unsupported", "Not supported, so an error", kUnsupported, Support::kUnsupported));
  table.add(group("unused", "Of producers that are not supported: accepted and unused",
                  options_of_missing_producers(), Support::kMissingProducer));
  table.add(group("removed",
                  "Removed from Maxwell: an error as a flag or if it selects rows, and otherwise a warning",
                  kRemoved, Support::kRemoved));
  return table;
}

}  // namespace

const OptionTable& option_table() {
  static const OptionTable kTable = assemble_table();
  return kTable;
}

}  // namespace rowcast
