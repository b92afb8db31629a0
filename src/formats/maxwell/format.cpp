#include <fmt/format.h>

#include "../json_output.h"
#include "../message_key.h"
#include "../routed_format.h"
#include "../script_notices.h"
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
    const ScriptResult& result = process_ddl(config_, change, sql, envelope);
    if (result.is_suppressed || !config_.ddl) return;
    Buffer attributes;
    append_attributes(result.extra_attributes, attributes);
    const Message message = open_ddl(change.name, out);
    append_ddl_message(change, sql, attributes.text(), envelope, config_, out.bytes);
    finish_ddl(message, change, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    encode_notice(table, "truncate", "", envelope, out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    encode_notice(table, partition_change_type(change), partition_members(change), envelope, out);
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
    const ScriptResult& result = process_notice(config_, table.name_at_source(), type, members, envelope);
    if (result.is_suppressed) return;
    const std::size_t first = out.messages.size();
    const Message message = open_until_time(table, type, envelope, out);
    writer_.envelope.append_origin(envelope, out.bytes);
    if (config_.push_timestamp) writer_.envelope.append_push_time(out.bytes);
    append_attributes(result.extra_attributes, out.bytes);
    out.bytes.append(members);
    writer_.finish_message(message.value_start, out.bytes, [&] { out.bytes.append(R"("data":{})"); });
    finish_notice(message, table.name, type, out);
    routes_.redirect(result.redirection, first, out);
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
  ScriptRoutes routes_{config_.routing};
  ScriptedRows scripted_{writer_, routes_};
};

}  // namespace

std::unique_ptr<Format> make_maxwell_format(const OutputConfig& config) {
  return std::make_unique<MaxwellFormat>(config);
}

}  // namespace rowcast
