#include "message_writer.h"

#include <fmt/format.h>

#include "../partition_hash.h"
#include "../topic.h"

namespace rowcast::debezium {

MessageWriter::MessageWriter(const OutputConfig& output, DebeziumConfig debezium)
    : output_config(output),
      config(std::move(debezium)),
      routes(output.routing.enabled),
      native_headers(output.routing.native_headers) {
  if (!config.extended_headers) return;
  headers = {{"__debezium.context.connectorLogicalName", config.prefix},
             {"__debezium.context.taskId", "0"},
             {"__debezium.context.connectorName", "mysql"},
             {"__debezium.context.runId", config.run_id}};
}

Route MessageWriter::table_route(const TableName& table, std::string type) const {
  return {
      .topic = topic_named(config.prefix + config.delimiter + table.database + config.delimiter + table.table,
                           output_config.routing.names),
      .source = table,
      .type = std::move(type),
      .headers = headers};
}

std::string MessageWriter::schema_stem(const TableName& table) const {
  return adjusted_name(table_route(table, "").topic, config.schema_names, NameOf::kSchema);
}

std::uint64_t MessageWriter::source_microseconds(const Envelope& envelope) {
  return envelope.commit_time_us != 0 ? envelope.commit_time_us : envelope.timestamp * kPowersOfTen[6];
}

std::string_view MessageWriter::mark_text(SnapshotMark mark) const {
  constexpr std::string_view kMarks[] = {R"("false")",
                                         R"("incremental")",
                                         R"("last")",
                                         R"("first")",
                                         R"("last_in_data_collection")",
                                         R"("first_in_data_collection")",
                                         R"("true")"};
  // Debezium's "false" is only the field's default, so its converter drops it when told to keep nulls.
  return mark == SnapshotMark::kNone && !config.value.replaces_null.value_or(true)
             ? "null"
             : kMarks[static_cast<std::size_t>(mark)];
}

void MessageWriter::append_source_head(const Envelope& envelope, std::string_view mark,
                                       std::string_view database, const std::string* table,
                                       Buffer& out) const {
  const std::uint64_t time = source_microseconds(envelope);
  out.append(fmt::format(
      R"("source":{{"version":"3.7.1.Final","connector":"mysql","name":"{}","ts_ms":{},"snapshot":{},"db":{},)"
      R"("sequence":null,"ts_us":{},"ts_ns":{},"table":{},"server_id":{},"gtid":{},"file":{},"pos":{},"row":)",
      config.prefix, time / 1000, mark, in_quotes(database), time, time * 1000,
      table == nullptr ? "null" : in_quotes(*table), envelope.server_id,
      envelope.gtid == nullptr ? "null" : in_quotes(envelope.gtid->text()), in_quotes(envelope.file),
      envelope.offset));
}

void MessageWriter::append_source_tail(const Envelope& envelope, ThreadId thread, Buffer& out) const {
  out.append(",\"thread\":");
  out.append(thread == ThreadId::kWritten && envelope.thread_id ? std::to_string(*envelope.thread_id)
                                                                : "null");
  out.append(",\"query\":");
  out.append(config.include_query && envelope.query ? in_quotes(*envelope.query) : "null");
  out.append("},");
}

void MessageWriter::append_clocks(Buffer& out) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  out.append(fmt::format(R"(,"ts_ms":{},"ts_us":{},"ts_ns":{}}}{})", now / 1'000'000, now / 1000, now,
                         config.value.schemas ? "}" : ""));
}

std::string MessageWriter::wrapped(const ConnectSchema& schema, const DebeziumConfig::Converter& converter,
                                   const std::string& payload) {
  return converter.schemas ? wrapper(schema, converter) + payload + '}' : payload;
}

void MessageWriter::send(Route route, const std::string& key, const std::string& value, Partition partition,
                         MessageBatch& out) const {
  Message message{.key_start = out.bytes.size(),
                  .partition_hash = partition == Partition::kByKey ? kafka_key_hash(key) : 0};
  if (routes) out.bytes.append(key);
  message.value_start = out.bytes.size();
  out.bytes.append(value);
  out.finish(message, routes ? std::optional(std::move(route)) : std::nullopt);
}

void TransactionMetadata::begin(const Envelope& envelope, MessageBatch* out) {
  if (!id_.empty()) return;
  id_ = in_quotes(envelope.gtid != nullptr
                      ? envelope.gtid->text()
                      : fmt::format("file={},pos={}", envelope.file, envelope.begin_offset));
  if (out != nullptr) send("BEGIN", R"(null,"data_collections":null)", envelope, *out);
}

void TransactionMetadata::append_block(const std::string& collection, Buffer& out) {
  if (id_.empty()) return out.append("null");
  std::uint64_t& count = collections_.try_emplace(collection, collections_.size(), 0).first->second.second;
  out.append("{\"id\":");
  out.append(id_);
  out.append(",\"total_order\":");
  append_number(++total_, out);
  out.append(",\"data_collection_order\":");
  append_number(++count, out);
  out.append('}');
}

// The collections come in the order of a Java HashMap's buckets.
void TransactionMetadata::end(const Envelope& envelope, MessageBatch* out) {
  std::uint32_t buckets = 16;
  while (collections_.size() > buckets / 4 * 3) buckets *= 2;
  std::map<std::pair<std::uint32_t, std::size_t>, std::string> ordered;
  for (const auto& [name, entry] : collections_) {
    const auto hash = static_cast<std::uint32_t>(partition_hash(PartitionHash::kJava, name));
    ordered[{(hash ^ hash >> 16) % buckets, entry.first}] =
        fmt::format(R"({{"data_collection":{},"event_count":{}}})", in_quotes(name), entry.second);
  }
  std::string list;
  for (const auto& entry : ordered) list.append(list.empty() ? "" : ",").append(entry.second);
  if (out != nullptr) send("END", fmt::format(R"({},"data_collections":[{}])", total_, list), envelope, *out);
  id_.clear();
  total_ = 0;
  collections_.clear();
}

void TransactionMetadata::send(std::string_view status, const std::string& counts, const Envelope& envelope,
                               MessageBatch& out) const {
  static const ConnectSchema kKey =
      struct_of({{"id", required("string")}}, "io.debezium.connector.common.TransactionMetadataKey", 1);
  static const ConnectSchema kValue = transaction_schema();
  const std::string value = fmt::format(R"({{"status":"{}","id":{},"event_count":{},"ts_ms":{}}})", status,
                                        id_, counts, MessageWriter::source_microseconds(envelope) / 1000);
  writer_.send({.topic = writer_.config.transaction_topic, .type = "transaction"},
               MessageWriter::wrapped(kKey, writer_.config.key, "{\"id\":" + id_ + '}'),
               MessageWriter::wrapped(kValue, writer_.config.value, value), Partition::kByKey, out);
}

}  // namespace rowcast::debezium
