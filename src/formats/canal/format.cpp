#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "../json_fingerprint.h"
#include "../routed_format.h"
#include "../row_routing.h"
#include "rowcast/base/wall_clock.h"
#include "rowcast/formats/formats.h"
#include "rowcast/formats/json_syntax.h"

namespace rowcast {
namespace {

// Appends the members from `database` up to the value of `id`, which is the number of the first change.
void append_canal_origin(const TableName& name, const Envelope& envelope, Buffer& out) {
  out.append(fmt::format(R"(,"database":{},"es":{},"gtid":{},"id":)", in_quotes(name.database),
                         std::uint64_t{envelope.timestamp} * 1000,
                         in_quotes(envelope.gtid == nullptr ? "" : envelope.gtid->text())));
}

// The rows of the message under way. It ends with its event, so the encoders can share one.
struct GatheredRows {
  Buffer data;
  Buffer old;
  std::uint64_t count = 0;
  std::uint64_t first_seqno = 0;
  RowKind kind = RowKind::kInsert;
};

class CanalEncoder final : public RowEncoder {
 public:
  CanalEncoder(std::shared_ptr<const Projection> projection, const OutputConfig& config, Buffer& scratch,
               GatheredRows& rows)
      : projection_(std::move(projection)), plan_(projection_->plan.get()), scratch_(scratch), rows_(rows) {
    const Table& table = *plan_->table;
    std::vector<std::string> types;
    for (const std::size_t i : projection_->kept_columns) {
      const ColumnPlan& column = plan_->columns[i];
      fields_.push_back(
          {i, &column, buffer_of(in_quotes(table.columns[i].name) + ':'), short_text_writer(column)});
      types.push_back(
          fmt::format("{}{}", fields_.back().member.text(), in_quotes(type_text(table.columns[i]))));
    }
    types_ = fmt::format(R"(,"isDdl":false,"mysqlType":{{{}}},"old":)", fmt::join(types, ","));
    std::vector<std::string> key = primary_key_names(table);
    std::ranges::transform(key, key.begin(), in_quotes);
    key_ = fmt::format(R"(,"pkNames":{},"sql":"","sqlType":)",
                       key.empty() ? "null" : fmt::format("[{}]", fmt::join(key, ",")));
    write_codes();
    if (config.routing.enabled) routing_.emplace(*projection_, config, scratch);
  }

 private:
  struct CanalColumn {
    std::size_t column;
    const ColumnPlan* plan;
    Buffer member;
    ShortTextWriter write_short;
    bool needs_wider_code = false;  // A row of the message under way needs it.
    bool has_wider_code = false;    // `codes_` holds it.
  };

  // A failure takes back what this call has appended, so the rows before it still count as held.
  void append(const RowMap& row, MessageBatch& out) override {
    const std::uint64_t held = rows_.count;
    try {
      take(row, out);
    } catch (...) {
      rows_.count = held;
      throw;
    }
  }

  // A routed row has a message to itself, since it has its own partition.
  void take(const RowMap& row, MessageBatch& out) {
    constexpr std::size_t kFullMessageBytes = std::size_t{64} << 10;
    if (row.envelope->serial != serial_) describe(*row.envelope);
    if (rows_.count > 0 && row.kind != rows_.kind) append_gathered_line(out.bytes);
    if (routing_) {
      routing_->append(row, out, [&] {
        gather(row);
        append_gathered(out.bytes);
      });
      return out.bytes.append('\n');
    }
    gather(row);
    if (!row.more_in_event || rows_.data.size() + rows_.old.size() >= kFullMessageBytes)
      append_gathered_line(out.bytes);
  }

  void gather(const RowMap& row) {
    if (rows_.count == 0) {
      rows_.first_seqno = row.envelope->first_seqno + row.xoffset;
      rows_.kind = row.kind;
    }
    rows_.data.append('{');
    for (CanalColumn& field : fields_) {
      const Cell& cell = data_cell(row, field.column);
      field.needs_wider_code = field.needs_wider_code || is_beyond_signed(field, cell);
      append_member(field, cell, rows_.data);
    }
    append_closer('}', rows_.data);
    rows_.data.append(',');
    if (row.kind == RowKind::kUpdate) append_old(row, rows_.old);
    ++rows_.count;
  }

  void append_gathered_line(Buffer& out) {
    append_gathered(out);
    out.append('\n');
  }

  void append_gathered(Buffer& out) {
    constexpr std::string_view kEnds[] = {"INSERT\"}", "UPDATE\"}", "DELETE\"}"};
    out.append(R"({"data":)");
    move_as_array(rows_.data, out);
    out.append(origin_.text());
    append_number(rows_.first_seqno, out);
    out.append(types_);
    rows_.kind == RowKind::kUpdate ? move_as_array(rows_.old, out) : out.append("null");
    out.append(key_);
    out.append(take_codes());
    out.append(closer_);
    out.append(kEnds[static_cast<std::size_t>(rows_.kind)]);
    rows_.count = 0;
  }

  static void move_as_array(Buffer& items, Buffer& out) {
    out.append('[');
    out.append(items.text());
    append_closer(']', out);
    items.reset(kKeptScratchBytes);
  }

  void append_old(const RowMap& row, Buffer& out) {
    out.append('{');
    for (const CanalColumn& field : fields_) {
      const Cell& after = row.after[field.column];
      if (after.state != Cell::State::kAbsent && !has_same_bytes(row.before[field.column], after))
        append_member(field, row.before[field.column], out);
    }
    append_closer('}', out);
    out.append(',');
  }

  void append_member(const CanalColumn& field, const Cell& cell, Buffer& out) {
    if (cell.state == Cell::State::kAbsent) return;
    const ColumnPlan& column = *field.plan;
    char* at = write_blocks(field.member.text(), out.room(field.member.size() + kMaxShortText + 3));
    if (cell.state == Cell::State::kNull) {
      at = write_text("null", at);
    } else if (field.write_short != nullptr) {
      at = write_text("\"", field.write_short(column, cell, write_text("\"", at)));
    } else if (column.encoding == Encoding::kEnum || column.encoding == Encoding::kSet) {
      at = write_text("\"", write_unsigned(read_unsigned(cell.data, cell.size), write_text("\"", at)));
    } else {
      at = write_json_string(text_of(column, cell), {}, at, 1, out);
    }
    out.end_at(write_text(",", at));
  }

  // Bytes become the characters of ISO 8859-1.
  std::string_view text_of(const ColumnPlan& column, const Cell& cell) {
    if (column.encoding == Encoding::kText && column.charset->is_utf8()) return as_text(bytes_of(cell));
    scratch_.reset(kKeptScratchBytes);
    append_plain_value(column, cell, scratch_);
    if (!is_binary_encoding(column.encoding)) return scratch_.text();
    const std::size_t size = scratch_.size();
    char* at = scratch_.room(2 * size);
    for (const std::uint8_t byte : scratch_.bytes()) {
      if (byte >= 0x80) *at++ = static_cast<char>(0xC0 | byte >> 6);
      *at++ = static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
    }
    scratch_.end_at(at);
    return scratch_.text().substr(size);
  }

  static bool is_beyond_signed(const CanalColumn& field, const Cell& cell) {
    return field.plan->encoding == Encoding::kUnsigned && cell.state == Cell::State::kValue &&
           cell.data[cell.size - 1] >= 0x80 && is_integer(field.plan->column->type);
  }

  // Returns type codes that hold every value of the message under way.
  std::string_view take_codes() {
    bool changed = false;
    for (CanalColumn& field : fields_) {
      changed = changed || field.needs_wider_code != field.has_wider_code;
      field.has_wider_code = std::exchange(field.needs_wider_code, false);
    }
    if (changed) write_codes();
    return codes_.text();
  }

  void write_codes() {
    codes_.clear();
    codes_.append('{');
    for (const CanalColumn& field : fields_) {
      const ColumnType type = field.plan->column->type;
      const int code = traits_of(field.has_wider_code ? signed_holder_of(type) : type).canal_jdbc_code;
      codes_.append(field.member.text());
      codes_.end_at(write_text(",", write_signed(code, codes_.room(kMaxShortText))));
    }
    append_closer('}', codes_);
  }

  void describe(const Envelope& envelope) {
    origin_.clear();
    append_canal_origin(projection_->name, envelope, origin_);
    closer_ =
        fmt::format(R"(,"table":{},"ts":{},"type":")", in_quotes(projection_->name.table), unix_time_ms());
    serial_ = envelope.serial;
  }

  std::shared_ptr<const Projection> projection_;
  const Plan* plan_;
  Buffer& scratch_;
  GatheredRows& rows_;
  std::vector<CanalColumn> fields_;
  std::string types_;
  std::string key_;
  Buffer codes_;
  std::optional<RowRouting> routing_;
  std::optional<std::uint64_t> serial_;
  Buffer origin_;
  std::string closer_;
};

class CanalFormat final : public RoutedFormat {
 public:
  explicit CanalFormat(const OutputConfig& config) : RoutedFormat(config.routing), config_(config) {}

  std::unique_ptr<RowEncoder> compile(std::shared_ptr<const Projection> projection) override {
    return std::make_unique<CanalEncoder>(std::move(projection), config_, scratch_, rows_);
  }

  [[nodiscard]] std::uint64_t rows_held() const override { return rows_.count; }

  void encode_ddl(const DdlChange& change, std::string_view sql, const Envelope& envelope,
                  MessageBatch& out) override {
    using enum DdlChange::Kind;
    const char* const type = change.kind == kTableCreate      ? "CREATE"
                             : change.kind == kTableDrop      ? "ERASE"
                             : change.kind != kTableAlter     ? "QUERY"
                             : change.name == change.new_name ? "ALTER"
                                                              : "RENAME";
    const Message message = open_ddl(change.name, out);
    append_statement(change.new_name, type, sql, envelope, out.bytes);
    finish_ddl(message, change, out);
  }

  void encode_truncate(const Table& table, const Envelope& envelope, MessageBatch& out) override {
    const TableName& name = table.name;
    const Message message = open_notice(table, out);
    append_statement(name, "TRUNCATE", "TRUNCATE TABLE " + name.quoted(), envelope, out.bytes);
    finish_notice(message, name, "truncate", out);
  }

  void encode_partition_change(const Table& table, const PartitionChange& change, const Envelope& envelope,
                               MessageBatch& out) override {
    if (is_told_by_ddl(change)) return;
    const Message message = open_notice(table, out);
    append_statement(table.name, "ALTER", change.sql, envelope, out.bytes);
    finish_notice(message, table.name, partition_change_type(change), out);
  }

  // A message has no key, so one is made from its row. An excluded column is null in it.
  [[nodiscard]] std::string dead_letter_key(const MessageBatch& batch,
                                            const Message& message) const override {
    constexpr std::string_view kBeforeRow = R"({"data":[)";
    const Route& route = *batch.routes[message.route];
    JsonMembers row;
    if (std::string_view value = batch.value(message); value.starts_with(kBeforeRow)) {
      value.remove_prefix(kBeforeRow.size());
      split_json_object(take_json_value(value), row);
    }
    Buffer key;
    KeyTemplate(config_.routing.key_format, route.source, route.key_columns)
        .append(key, [&](std::size_t part) {
          const std::string name = in_quotes(route.key_columns[part]);
          const auto member = std::ranges::find(row, name, &JsonMembers::value_type::first);
          key.append(member == row.end() ? "null" : member->second);
        });
    return std::string(key.text());
  }

  [[nodiscard]] std::string fingerprint(std::string_view value) const override {
    JsonMembers members;
    if (!split_json_object(value, members) || find_member(members, "isDdl").empty())
      return std::string(value);
    if (may_be_snapshot_row(members)) remove_members(members, {"es"});
    // Each server writes its own text for a DROP TABLE.
    if (find_member(members, "type") == R"("ERASE")") remove_members(members, {"sql"});
    remove_members(members, {"id", "ts"});
    std::string result(kFingerprintStart);
    append_members(members, result);
    return result;
  }

  [[nodiscard]] LineKind kind_of(std::string_view value) const override {
    JsonMembers members;
    return split_json_object(value, members) && may_be_snapshot_row(members) ? LineKind::kChangeOrSnapshotRow
                                                                             : LineKind::kChange;
  }

 private:
  // A snapshot's row has a message to itself and no GTID, which can be true of an insert too.
  static bool may_be_snapshot_row(const JsonMembers& members) {
    std::vector<std::string_view> rows;
    return find_member(members, "type") == R"("INSERT")" && find_member(members, "gtid") == R"("")" &&
           split_json_array(find_member(members, "data"), rows) && rows.size() == 1;
  }

  static void append_statement(const TableName& name, std::string_view type, std::string_view sql,
                               const Envelope& envelope, Buffer& out) {
    out.append(R"({"data":null)");
    append_canal_origin(name, envelope, out);
    out.append(fmt::format(
        R"({},"isDdl":true,"mysqlType":null,"old":null,"pkNames":null,"sql":{},"sqlType":null,"table":{},"ts":{},"type":"{}"}})",
        envelope.first_seqno, in_quotes(sql), in_quotes(name.table), unix_time_ms(), type));
  }

  OutputConfig config_;
  Buffer scratch_;
  GatheredRows rows_;
};

}  // namespace

std::unique_ptr<Format> make_canal_format(const OutputConfig& config) {
  OutputConfig keyless = config;
  keyless.routing.has_keys = false;
  return std::make_unique<CanalFormat>(keyless);
}

}  // namespace rowcast
