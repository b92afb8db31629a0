#include <fmt/format.h>

#include "../dead_letter.h"
#include "../partition_hash.h"
#include "fingerprint.h"
#include "message_writer.h"
#include "rowcast/base/wall_clock.h"
#include "rowcast/binlog/position.h"
#include "rowcast/formats/formats.h"

namespace rowcast {
namespace {

class DebeziumFormat final : public Format {
 public:
  DebeziumFormat(const OutputConfig& output, DebeziumConfig config)
      : writer_(output, std::move(config)),
        config_(writer_.config),
        dead_letters_(output.routing),
        transactions_(writer_) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return debezium::make_encoder(std::move(projection), writer_, transactions_);
  }

  [[nodiscard]] bool is_stateful() const override { return config_.transaction_metadata; }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    using namespace debezium;
    static const ConnectSchema kKey =
        struct_of({{"databaseName", required("string")}}, "io.debezium.connector.mysql.SchemaChangeKey", 1);
    static const ConnectSchema kValue = schema_change_schema();
    const TableName& name = change.new_name;
    const std::string table = change.kind == DdlChange::Kind::kIndex ? "" : name.table;
    const SnapshotMark mark = !envelope.is_snapshot     ? SnapshotMark::kNone
                              : change.is_last_of_start ? SnapshotMark::kLast
                                                        : SnapshotMark::kInitial;
    const bool is_rewritten = change.kind == DdlChange::Kind::kTableDrop && !envelope.is_snapshot;
    Buffer value;
    value.append('{');
    writer_.append_source_head(envelope, writer_.mark_text(mark), name.database,
                               name.table.empty() ? nullptr : &table, value);
    value.append('0');
    writer_.append_source_tail(envelope, debezium::ThreadId::kNull, value);
    value.append(fmt::format(R"("ts_ms":{},"databaseName":{},"schemaName":null,"ddl":{},"tableChanges":{}}})",
                             unix_time_ms(), in_quotes(name.database),
                             in_quotes(is_rewritten ? "DROP TABLE " + name.quoted() : std::string(sql)),
                             table_changes(change)));
    writer_.send(
        {.topic = config_.prefix, .source = name, .type = "schema-change", .headers = writer_.headers},
        MessageWriter::wrapped(kKey, config_.key, "{\"databaseName\":" + in_quotes(name.database) + '}'),
        MessageWriter::wrapped(kValue, config_.value, std::string(value.text())), debezium::Partition::kFirst,
        out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    const TableName& name = table.name;
    Buffer value;
    value.append(debezium::value_prefix(table, writer_, transactions_));
    value.append(R"(null,"after":null,)");
    writer_.append_source_head(envelope, writer_.mark_text(SnapshotMark::kNone), name.database, &name.table,
                               value);
    value.append('0');
    writer_.append_source_tail(envelope, debezium::ThreadId::kNull, value);
    value.append(R"("transaction":null,"op":"t")");
    writer_.append_clocks(value);
    writer_.send(writer_.table_route(name, "truncate"), "", std::string(value.text()),
                 debezium::Partition::kFirst, out);
    if (writer_.routes) out.messages.back().partition_hash = kafka_key_hash(name.database + '.' + name.table);
  }

  // Only a schema change can say it: the operation `t` would empty the whole table.
  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    if (!config_.schema_changes) {
      throw Undeliverable(
          "{} lost or gained whole partitions at {}:{}, which Debezium's format can only tell in a schema "
          "change. Set debezium.include.schema.changes=true. debezium.skipped.operations=t drops all such "
          "changes, and TRUNCATE too.",
          table.name.quoted(), envelope.file, envelope.offset);
    }
    if (!change.is_announced)
      encode_ddl({DdlChange::Kind::kOther, table.name, table.name}, change.sql, envelope, out);
  }

  void encode_heartbeat(MessageBatch& out) override {
    using namespace debezium;
    static const ConnectSchema kKey =
        struct_of({{"serverName", required("string")}}, "io.debezium.connector.common.ServerNameKey", 1);
    static const ConnectSchema kValue =
        struct_of({{"ts_ms", required("int64")}}, "io.debezium.connector.common.Heartbeat", 1);
    writer_.send(
        {.topic = config_.heartbeat_topic, .type = "heartbeat"},
        MessageWriter::wrapped(kKey, config_.key, "{\"serverName\":" + in_quotes(config_.prefix) + '}'),
        MessageWriter::wrapped(kValue, config_.value, fmt::format("{{\"ts_ms\":{}}}", unix_time_ms())),
        debezium::Partition::kFirst, out);
  }

  void encode_dead_letter(const Route& route, std::string_view key, std::string_view reason,
                          MessageBatch& out) const override {
    dead_letters_.append(route, key, reason, out);
  }

  [[nodiscard]] std::string fingerprint(std::string_view value) const override {
    return debezium::fingerprint(value);
  }
  [[nodiscard]] LineKind kind_of(std::string_view value) const override { return debezium::kind_of(value); }

 private:
  debezium::MessageWriter writer_;
  const DebeziumConfig& config_;
  DeadLetters dead_letters_;
  debezium::TransactionMetadata transactions_;
};

}  // namespace

std::unique_ptr<Format> make_debezium_format(const OutputConfig& output, const DebeziumConfig& config) {
  return std::make_unique<DebeziumFormat>(output, config);
}

}  // namespace rowcast
