#include <fmt/format.h>

#include "../routed_format.h"
#include "../row_routing.h"
#include "fingerprint.h"
#include "record.h"
#include "rowcast/formats/formats.h"

namespace rowcast {
namespace {

constexpr std::string_view kRecordSchema =
#include "record.avsc.inc"
    ;
// Any 16 bytes that values are unlikely to hold. Being fixed, they let a restart append to a file.
constexpr std::string_view kSyncMarker = "\x9B\x1Erowcast\xC4\x07\xE2\x5A\x81\xF3\n";

constexpr std::size_t kLongestVarint = 10;

char* write_long(std::int64_t number, char* out) {
  auto bits = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; bits >= 0x80; bits >>= 7) *out++ = static_cast<char>(bits | 0x80);
  *out = static_cast<char>(bits);
  return out + 1;
}

void append_long(std::uint64_t number, Buffer& out) {
  out.end_at(write_long(static_cast<std::int64_t>(number), out.room(kLongestVarint)));
}

void append_counted(std::string_view bytes, Buffer& out) {
  append_long(bytes.size(), out);
  out.append(bytes);
}

void append_optional(std::optional<std::string_view> text, Buffer& out) {
  append_long(text ? 1 : 0, out);
  if (text) append_counted(*text, out);
}

// Appends a record's fields from `database` on.
void append_avro_origin(const TableName& name, const Envelope& envelope, std::optional<std::string_view> ddl,
                        Buffer& out) {
  append_counted(name.database, out);
  append_long(std::uint64_t{envelope.timestamp} * 1000, out);
  append_counted(envelope.file.empty() ? "" : fmt::format("{}:{}", envelope.file, envelope.offset), out);
  append_optional(envelope.gtid == nullptr ? std::nullopt : std::optional(envelope.gtid->text()), out);
  append_long(envelope.xid ? 1 : 0, out);
  if (envelope.xid) append_long(*envelope.xid, out);
  append_optional(ddl, out);
}

// Each block holds one record, so that a file can be cut and compared record by record.
void append_block(const Buffer& datum, Buffer& out) {
  append_long(1, out);
  append_counted(datum.text(), out);
  out.append(kSyncMarker);
}

class AvroEncoder final : public RowEncoder {
 public:
  AvroEncoder(std::shared_ptr<const Projection> projection, const OutputConfig& config, Buffer& scratch,
              Buffer& datum)
      : projection_(std::move(projection)), plan_(projection_->plan.get()), scratch_(scratch), datum_(datum) {
    const Table& table = *plan_->table;
    append_counted(projection_->name.database + '.' + projection_->name.table, name_);
    Buffer described;
    for (const std::size_t i : projection_->kept_columns) {
      const Column& column = table.columns[i];
      fields_.push_back(
          {i, &plan_->columns[i], short_text_writer(plan_->columns[i]), branch_of(plan_->columns[i])});
      append_counted(column.name, described);
      append_long(traits_of(column.type).mysql_code, described);
      append_counted(type_text(column), described);
    }
    append_long(fields_.size(), columns_);
    open_array(fields_.size(), columns_);
    columns_.append(described.text());
    columns_.append('\0');
    const std::vector<std::size_t> key = table.row_key();
    open_array(key.size(), key_);
    for (const std::size_t column : key) append_counted(table.columns[column].name, key_);
    key_.append('\0');
    if (config.routing.enabled) routing_.emplace(*projection_, config, scratch);
  }

 private:
  struct AvroColumn {
    std::size_t column;
    const ColumnPlan* plan;
    ShortTextWriter write_short;
    AvroBranch branch;
  };

  static AvroBranch branch_of(const ColumnPlan& column) {
    if (column.encoding == Encoding::kFloat || column.encoding == Encoding::kDouble) return kAvroDouble;
    const bool has_64_bits =
        column.column->type == ColumnType::kBit ? column.column->length == 64U : column.width == 8;
    if (column.encoding == Encoding::kSigned || (column.encoding <= Encoding::kYear && !has_64_bits))
      return kAvroLong;
    return is_binary_encoding(column.encoding) ? kAvroBytes : kAvroString;
  }

  // A 0 ends every array, and is all of an empty one.
  static void open_array(std::size_t count, Buffer& out) {
    if (count > 0) append_long(count, out);
  }

  void append(const RowMap& row, MessageBatch& out) override {
    if (routing_) {
      routing_->append(row, out, [&] { append_record(row, out.bytes); });
      return out.bytes.append('\n');
    }
    datum_.reset(kKeptScratchBytes);
    append_record(row, datum_);
    append_block(datum_, out.bytes);
  }

  void append_record(const RowMap& row, Buffer& out) {
    if (row.envelope->serial != serial_) {
      origin_.clear();
      origin_.append(key_.text());
      append_avro_origin(projection_->name, *row.envelope, std::nullopt, origin_);
      serial_ = row.envelope->serial;
    }
    append_long(1, out);
    append_long(row.envelope->first_seqno + row.xoffset, out);
    out.append(name_.text());
    append_long(static_cast<std::uint64_t>(row.kind), out);
    out.append(columns_.text());
    lacks_columns_ = false;
    append_long(row.before.empty() ? 0 : 1, out);
    if (!row.before.empty()) append_image(row.before, out);
    append_long(1, out);
    append_image(row.after, out);
    append_missing(row.before, out);
    append_missing(row.after, out);
    out.append(static_cast<char>(row.commit));
    out.append(static_cast<char>(row.snapshot != SnapshotMark::kNone));
    out.append(origin_.text());
  }

  // An empty image is all nulls.
  void append_image(std::span<const Cell> image, Buffer& out) {
    open_array(fields_.size(), out);
    for (const AvroColumn& field : fields_) {
      if (!image.empty() && image[field.column].state == Cell::State::kValue) {
        append_cell(field, image[field.column], out);
      } else {
        lacks_columns_ |= !image.empty() && image[field.column].state == Cell::State::kAbsent;
        out.append(kAvroNull);
      }
    }
    out.append('\0');
  }

  void append_missing(std::span<const Cell> image, Buffer& out) const {
    for (std::size_t i = 0; lacks_columns_ && !image.empty() && i < fields_.size(); ++i) {
      if (image[fields_[i].column].state != Cell::State::kAbsent) continue;
      append_long(1, out);
      append_long(i, out);
    }
    out.append('\0');
  }

  void append_cell(const AvroColumn& field, const Cell& cell, Buffer& out) {
    const ColumnPlan& column = *field.plan;
    char* at = out.room(kMaxShortText + kLongestVarint);
    *at++ = field.branch;
    if (field.branch == kAvroLong) return out.end_at(write_long(read_integer(column, cell), at));
    if (field.branch == kAvroDouble) {
      const double value = read_real(column, cell);
      std::memcpy(at, &value, sizeof value);
      return out.end_at(at + sizeof value);
    }
    if (field.write_short != nullptr && column.precision < 60) {  // Its length takes one byte.
      char* const end = field.write_short(column, cell, at + 1);
      write_long(end - at - 1, at);
      return out.end_at(end);
    }
    out.end_at(at);
    scratch_.reset(kKeptScratchBytes);
    append_plain_value(column, cell, scratch_);
    append_counted(scratch_.text(), out);
  }

  std::shared_ptr<const Projection> projection_;
  const Plan* plan_;
  Buffer& scratch_;
  Buffer& datum_;
  std::vector<AvroColumn> fields_;
  Buffer name_;
  Buffer columns_;
  Buffer key_;
  std::optional<RowRouting> routing_;
  std::optional<std::uint64_t> serial_;
  Buffer origin_;
  bool lacks_columns_ = false;
};

class AvroFormat final : public RoutedFormat {
 public:
  explicit AvroFormat(const OutputConfig& config) : RoutedFormat(config.routing), config_(config) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return std::make_unique<AvroEncoder>(std::move(projection), config_, scratch_, datum_);
  }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    make_statement(change.name, sql, envelope);
    if (!config_.routing.enabled) return append_block(datum_, out.bytes);
    const Message message = open_ddl(change.name, out);
    out.bytes.append(datum_.text());
    finish_ddl(message, change, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    encode_notice(table, "truncate", "TRUNCATE TABLE " + table.name.quoted(), envelope, out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    if (!is_told_by_ddl(change))
      encode_notice(table, partition_change_type(change), change.sql, envelope, out);
  }

  [[nodiscard]] Framing framing() const override {
    Buffer header = buffer_of("Obj\1");
    append_long(2, header);
    for (const std::string_view text :
         std::array<std::string_view, 4>{"avro.schema", kRecordSchema, "avro.codec", "null"})
      append_counted(text, header);
    header.append('\0');
    header.append(kSyncMarker);
    return {std::string(header.text()), kSyncMarker};
  }

  [[nodiscard]] std::string fingerprint(std::string_view value) const override {
    return avro_fingerprint(value, wrapping());
  }
  [[nodiscard]] LineKind kind_of(std::string_view value) const override {
    return avro_kind_of(value, wrapping());
  }

 private:
  [[nodiscard]] AvroWrapping wrapping() const {
    return config_.routing.enabled ? AvroWrapping::kDatum : AvroWrapping::kBlock;
  }

  void encode_notice(const Table& table, std::string_view type, std::string_view sql,
                     const Envelope& envelope, MessageBatch& out) {
    make_statement(table.name, sql, envelope);
    if (!config_.routing.enabled) return append_block(datum_, out.bytes);
    const Message message = open_notice(table, out);
    out.bytes.append(datum_.text());
    finish_notice(message, table.name, type, out);
  }

  void make_statement(const TableName& name, std::string_view sql, const Envelope& envelope) {
    constexpr std::uint64_t kDdlOperation = 3;
    constexpr std::size_t kEmptyFields = 9;  // From `columnCount` to `keyColumns`, each is one zero.
    datum_.reset(kKeptScratchBytes);
    append_long(1, datum_);
    append_long(envelope.first_seqno, datum_);
    append_counted(name.table.empty() ? name.database : name.database + '.' + name.table, datum_);
    append_long(kDdlOperation, datum_);
    datum_.append(std::string(kEmptyFields, '\0'));
    append_avro_origin(name, envelope, sql, datum_);
  }

  OutputConfig config_;
  Buffer scratch_;
  Buffer datum_;
};

}  // namespace

std::unique_ptr<Format> make_avro_format(const OutputConfig& config) {
  return std::make_unique<AvroFormat>(config);
}

}  // namespace rowcast
