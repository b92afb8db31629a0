#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "../partition_hash.h"
#include "field_writer.h"
#include "message_writer.h"
#include "rowcast/base/log.h"
#include "rowcast/row/packed_rows.h"

namespace rowcast::debezium {
namespace {

std::vector<std::size_t> key_columns_of(const Table& table, const DebeziumConfig& config) {
  std::vector<std::size_t> key;
  for (const DebeziumConfig::KeyRule& rule : config.key_columns) {
    if (!rule.tables.match(table.name.database + '.' + table.name.table)) continue;
    for (const Pattern& pattern : rule.columns) {
      for (std::size_t i = 0; i < table.columns.size(); ++i) {
        if (pattern.matches(table.columns[i].name) && std::ranges::count(key, i) == 0) key.push_back(i);
      }
    }
  }
  return key.empty() ? table.row_key() : key;
}

// The text before a payload. A field that is required turns optional in just the messages where it has a zero
// date.
class SchemaPrefix {
 public:
  SchemaPrefix() = default;
  SchemaPrefix(const std::vector<FieldWriter>& fields, std::function<std::string(const SchemaFields&)> make)
      : fields_(&fields), make_(std::move(make)) {
    usual_ = make_with({});
    for (const FieldWriter& field : fields) {
      if (field.may_break_schema()) required_dates_.push_back(&field);
    }
  }

  const std::string& of(std::span<const Cell> first, std::span<const Cell> second = {}) {
    constexpr std::size_t kMostKept = 64;
    zeros_.clear();
    for (const FieldWriter* field : required_dates_) {
      const auto has_zero = [&](std::span<const Cell> image) {
        return !image.empty() && field->breaks_schema(image[field->column()]);
      };
      if (has_zero(first) || has_zero(second)) zeros_.push_back(field);
    }
    if (zeros_.empty()) return usual_;
    if (const auto found = others_.find(zeros_); found != others_.end()) return found->second;
    if (others_.size() >= kMostKept) others_.clear();
    return others_[zeros_] = make_with(zeros_);
  }

 private:
  // Such a field loses its default too, which a consumer's converter would put in the null's place.
  [[nodiscard]] std::string make_with(const std::vector<const FieldWriter*>& zeros) const {
    SchemaFields schemas;
    for (const FieldWriter& field : *fields_) {
      ConnectSchema& schema = schemas.emplace_back(field.name(), field.schema()).second;
      if (std::ranges::count(zeros, &field) == 0) continue;
      schema.optional = true;
      schema.default_value.clear();
    }
    return make_(schemas);
  }

  const std::vector<FieldWriter>* fields_ = nullptr;
  std::function<std::string(const SchemaFields&)> make_;
  std::string usual_;
  std::vector<const FieldWriter*> required_dates_;
  std::vector<const FieldWriter*> zeros_;
  std::map<std::vector<const FieldWriter*>, std::string> others_;
};

void append_struct(const std::vector<FieldWriter>& fields, std::span<const Cell> image, Buffer& out) {
  if (image.empty()) return out.append("null");
  out.append('{');
  for (const FieldWriter& field : fields) field.append_member(image[field.column()], out);
  append_closer('}', out);
}

class DebeziumEncoder final : public RowEncoder {
 public:
  DebeziumEncoder(std::shared_ptr<const Projection> projection, MessageWriter& writer,
                  TransactionMetadata& transactions)
      : projection_(std::move(projection)),
        plan_(projection_->plan.get()),
        writer_(writer),
        config_(writer.config),
        transactions_(transactions),
        collection_(projection_->name.database + '.' + projection_->name.table) {
    const Table& table = *plan_->table;
    std::vector<std::size_t> key = key_columns_of(table, config_);
    if (const std::size_t last = table.columns.size() - 1;
        !key.empty() && projection_->transforms.names().is_shard(table.name) &&
        std::ranges::count(key, last) == 0)
      key.insert(key.begin(), last);
    DebeziumConfig::Converter for_headers = config_.key;
    for_headers.numeric_decimals |= writer.native_headers;
    for (const std::size_t column : key) {
      std::optional<KeyHash> hash;
      if (projection_->columns[column].in_key != ColumnAction::InKey::kKeep)
        hash.emplace(*projection_, column);
      key_.emplace_back(*plan_, column,
                        FieldWriter::Setup{config_, config_.key, plan_->is_packed, writer.scratch})
          .use_in_key(hash);
      header_key_
          .emplace_back(*plan_, column,
                        FieldWriter::Setup{config_, for_headers, plan_->is_packed, writer.scratch})
          .use_in_key(hash);
    }
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const std::string& name = table.columns[i].name;
      const ColumnAction& action = projection_->columns[i];
      if (action.in_row == ColumnAction::InRow::kDrop) continue;
      fields_
          .emplace_back(*plan_, i,
                        FieldWriter::Setup{config_, config_.value, plan_->is_packed, writer.scratch})
          .use_in_value(action);
      if (action.mask != nullptr && action.mask->kind != Mask::Kind::kTruncate && writer.routes &&
          std::ranges::count(key, i) > 0) {
        log::warn_once(fmt::format(
            "Column {} of {} is masked in values, but is in the key, where it stays in clear as in Debezium. "
            "debezium.message.key.columns chooses another key.",
            quote_identifier(name), table.name.quoted()));
      }
    }
    const std::string stem = writer.schema_stem(projection_->name);
    key_prefix_ = SchemaPrefix(key_, [this, stem](const SchemaFields& fields) {
      return wrapper(struct_of(fields, stem + ".Key"), config_.key);
    });
    value_prefix_ = SchemaPrefix(fields_, [this, stem](const SchemaFields& fields) {
      return wrapper(envelope_schema(stem, fields), config_.value) + "{\"before\":";
    });
    for (std::size_t kind = 0; kind < routes_.size(); ++kind)
      routes_[kind] = RouteSlot(writer.table_route(projection_->name, std::string(kTypeNames[kind])));
  }

  [[nodiscard]] const std::string& value_prefix() { return value_prefix_.of({}); }

  void recount(const RowMap& row) override {
    if (!config_.transaction_metadata) return;
    transactions_.begin(*row.envelope, nullptr);
    MessageBatch unsent;
    append_changes(row, unsent);
    if (row.commit) transactions_.end(*row.envelope, nullptr);
  }

 private:
  enum class Body { kValue, kTombstone };

  struct Change {
    char operation;
    std::span<const Cell> before;
    std::span<const Cell> after;
    // A changed key goes in a header of this name, and `other` is the image that has it.
    std::string_view header;
    std::span<const Cell> other;
  };

  void append(const RowMap& row, MessageBatch& out) override {
    const bool is_marked = config_.transaction_metadata && row.snapshot == SnapshotMark::kNone;
    if (is_marked) transactions_.begin(*row.envelope, &out);
    append_changes(row, out);
    if (is_marked && row.commit) transactions_.end(*row.envelope, &out);
  }

  void append_changes(const RowMap& row, MessageBatch& out) {
    const char operation =
        row.snapshot != SnapshotMark::kNone ? 'r' : "cud"[static_cast<std::size_t>(row.kind)];
    if (!config_.skipped_operations.empty() && config_.skips(operation)) return;
    if (operation == 'u' && changes_key(row)) {
      append_change(row, {'d', row.before, {}, "__debezium.newkey", row.after}, out);
      append_change(row, {'c', {}, row.after, "__debezium.oldkey", row.before}, out);
    } else if (operation != 'u' || !config_.skips_unchanged || differ(fields_, row)) {
      append_change(row, {operation, row.before, row.after}, out);
    }
  }

  // It writes no key, since none may be due.
  [[nodiscard]] bool changes_key(const RowMap& row) const {
    return std::ranges::any_of(key_, [&](const FieldWriter& field) {
      const Cell& after = row.after[field.column()];
      return after.state != Cell::State::kAbsent && !has_same_bytes(row.before[field.column()], after);
    });
  }

  bool differ(const std::vector<FieldWriter>& fields, const RowMap& row) {
    const auto has_same = [&](const FieldWriter& field) {
      return has_same_bytes(row.before[field.column()], row.after[field.column()]);
    };
    if (std::ranges::all_of(fields, has_same)) return false;
    compared_.reset(kKeptScratchBytes);
    append_struct(fields, row.before, compared_);
    const std::size_t middle = compared_.size();
    append_struct(fields, row.after, compared_);
    return compared_.text().substr(0, middle) != compared_.text().substr(middle);
  }

  void append_change(const RowMap& row, const Change& change, MessageBatch& out) {
    if (!writer_.routes) {
      append_value(row, change, out.bytes);
      return out.bytes.append('\n');
    }
    append_message(row, change, Body::kValue, out);
    if (change.operation == 'd' && config_.tombstones) append_message(row, change, Body::kTombstone, out);
  }

  void append_message(const RowMap& row, const Change& change, Body body, MessageBatch& out) {
    Message message{.key_start = out.bytes.size()};
    if (!key_.empty()) {
      const std::span<const Cell> image = change.after.empty() ? change.before : change.after;
      out.bytes.append(key_prefix_.of(image));
      append_struct(key_, image, out.bytes);
      if (config_.key.schemas) out.bytes.append('}');
    }
    message.value_start = out.bytes.size();
    if (body == Body::kValue) append_value(row, change, out.bytes);
    message.value_end = out.bytes.size();
    out.bytes.append('\n');
    // Rows without a key share a partition, which keeps their order.
    message.partition_hash = kafka_key_hash(key_.empty() ? collection_ : out.key(message));
    if (!change.header.empty()) {
      out.bytes.append(change.header);
      out.bytes.append('=');
      append_struct(header_key_, change.other, out.bytes);
      message.header_bytes = static_cast<std::uint32_t>(out.bytes.size() - message.value_end - 1);
    }
    message.route = routes_[std::string_view("cudr").find(change.operation)].place_in(out);
    out.messages.push_back(message);
  }

  void append_value(const RowMap& row, const Change& change, Buffer& out) {
    if (row.envelope->serial != serial_ || row.snapshot != mark_) describe(row);
    out.append(value_prefix_.of(change.before, change.after));
    append_struct(fields_, change.before, out);
    out.append(",\"after\":");
    append_struct(fields_, change.after, out);
    out.append(source_head_.text());
    append_number(row.index_in_event, out);
    out.append(source_tail_.text());
    transactions_.append_block(collection_, out);
    out.append(R"(,"op":")");
    out.append(change.operation);
    out.append(clocks_.text());
  }

  // Writes the text that all rows of one event share.
  void describe(const RowMap& row) {
    const TableName& name = projection_->name;
    source_head_.clear();
    source_head_.append(',');
    writer_.append_source_head(*row.envelope, writer_.mark_text(row.snapshot), name.database, &name.table,
                               source_head_);
    source_tail_.reset(kKeptScratchBytes);
    writer_.append_source_tail(*row.envelope, ThreadId::kWritten, source_tail_);
    source_tail_.append("\"transaction\":");
    clocks_.clear();
    clocks_.append('"');
    writer_.append_clocks(clocks_);
    serial_ = row.envelope->serial;
    mark_ = row.snapshot;
  }

  std::shared_ptr<const Projection> projection_;
  const Plan* plan_;
  MessageWriter& writer_;
  const DebeziumConfig& config_;
  TransactionMetadata& transactions_;
  std::string collection_;
  std::vector<FieldWriter> key_;
  std::vector<FieldWriter> header_key_;
  std::vector<FieldWriter> fields_;
  SchemaPrefix key_prefix_;
  SchemaPrefix value_prefix_;
  std::array<RouteSlot, kTypeNames.size()> routes_;

  std::optional<std::uint64_t> serial_;
  SnapshotMark mark_ = SnapshotMark::kNone;
  Buffer source_head_;
  Buffer source_tail_;
  Buffer clocks_;
  Buffer compared_;
};

}  // namespace

std::unique_ptr<RowEncoder> make_encoder(std::shared_ptr<const Projection> projection, MessageWriter& writer,
                                         TransactionMetadata& transactions) {
  return std::make_unique<DebeziumEncoder>(std::move(projection), writer, transactions);
}

std::string value_prefix(const Table& table, MessageWriter& writer, TransactionMetadata& transactions) {
  const auto source = std::make_shared<Table>(table);
  source->name = table.name_at_source();
  return DebeziumEncoder(writer.output_config.transforms.project(plan_for_packing(source, true)), writer,
                         transactions)
      .value_prefix();
}

}  // namespace rowcast::debezium
