#include <fmt/format.h>

#include "../json_output.h"
#include "../message_key.h"
#include "../partition_hash.h"
#include "../routed_format.h"
#include "../topic.h"
#include "ddl.h"
#include "fingerprint.h"
#include "rows.h"
#include "scripted_rows.h"

namespace rowcast {
namespace {

class MaxwellFormat final : public RoutedFormat {
 public:
  explicit MaxwellFormat(const OutputConfig& config)
      : RoutedFormat(config.routing), writer_(config), config_(writer_.config) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return config_.script ? scripted_.compile(std::move(projection))
                          : make_maxwell_encoder(std::move(projection), writer_);
  }

  [[nodiscard]] bool is_stateful() const override { return config_.script != nullptr; }
  [[nodiscard]] std::uint64_t rows_held() const override { return scripted_.rows_held(); }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    std::optional<std::string> attributes = "";
    if (config_.script) {
      Buffer plain;
      append_ddl_message(change, sql, "", envelope, config_, plain);
      attributes = scripted_.process_ddl(change, sql, envelope, plain.text());
    }
    if (!attributes || !config_.ddl) return;
    const Message message = open_ddl(change.name, out);
    append_ddl_message(change, sql, *attributes, envelope, config_, out.bytes);
    finish_ddl(message, change, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    encode_notice(table, "truncate", "", envelope, out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    std::vector<std::string> names;
    for (const std::string& name : change.partitions) names.push_back(in_quotes(name));
    std::string members = fmt::format(R"("partitions":[{}],)", fmt::join(names, ","));
    if (change.partner) {
      members += fmt::format(R"("with":{{"database":{},"table":{}}},)", in_quotes(change.partner->database),
                             in_quotes(change.partner->table));
    }
    encode_notice(table, partition_change_type(change), members, envelope, out);
  }

  void encode_snapshot_edge(SnapshotEdge edge, const Table& table, const Envelope& envelope,
                            MessageBatch& out) override {
    const std::string_view type = edge == SnapshotEdge::kStart ? "bootstrap-start" : "bootstrap-complete";
    const Message message = open_until_time(table, type, envelope, out);
    if (config_.push_timestamp) writer_.envelope.append_push_time(out.bytes);
    append_comment(envelope, out.bytes);
    if (config_.primary_keys) {
      const std::vector<std::string_view> nulls(table.primary_key().size(), "null");
      out.bytes.append(fmt::format("{}[{}],", member_name("primary_key", config_), fmt::join(nulls, ",")));
    }
    out.bytes.append(primary_key_columns_member(table, config_));
    writer_.finish_message(message.value_start, out.bytes, [&] { out.bytes.append(R"("data":{})"); });
    finish_notice(message, table.name, type, out);
  }

  [[nodiscard]] std::string fingerprint(std::string_view value) const override {
    return maxwell_fingerprint(value, cipher());
  }
  [[nodiscard]] LineKind kind_of(std::string_view value) const override {
    return maxwell_kind_of(value, cipher());
  }

 private:
  [[nodiscard]] const Cipher* cipher() const { return writer_.cipher ? &*writer_.cipher : nullptr; }

  // Each of `members` is followed by a comma.
  void encode_notice(const Table& table, std::string_view type, std::string_view members,
                     const Envelope& envelope, MessageBatch& out) {
    const ScriptEvent event =
        config_.script ? scripted_.process_notice(table.name, type, members, envelope) : ScriptEvent();
    if (event.suppressed) return;
    Message message = open_until_time(table, type, envelope, out);
    writer_.envelope.append_origin(envelope, out.bytes);
    if (config_.push_timestamp) writer_.envelope.append_push_time(out.bytes);
    out.bytes.append(attribute_members(event.extra_attributes));
    out.bytes.append(members);
    writer_.finish_message(message.value_start, out.bytes, [&] { out.bytes.append(R"("data":{})"); });
    if (event.partition_string)
      message.partition_hash = partition_hash(config_.routing.partition_hash, *event.partition_string);
    if (!event.topic || !config_.routing.enabled) return finish_notice(message, table.name, type, out);
    out.finish(message,
               Route{topic_named(*event.topic, config_.routing.names), table.name, std::string(type)});
  }

  Message open_until_time(const Table& table, std::string_view type, const Envelope& envelope,
                          MessageBatch& out) const {
    const Message message = open_notice(table, out);
    out.bytes.append(
        fmt::format(R"({}"type":"{}","ts":{},)", message_opener(table.name), type, envelope.timestamp));
    return message;
  }

  MaxwellWriter writer_;
  const OutputConfig& config_;
  ScriptedRows scripted_{writer_};
};

}  // namespace

std::unique_ptr<Format> make_maxwell_format(const OutputConfig& config) {
  return std::make_unique<MaxwellFormat>(config);
}

}  // namespace rowcast
