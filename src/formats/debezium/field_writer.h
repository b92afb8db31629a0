#pragma once
#include "../key_columns.h"
#include "../value_writer.h"
#include "connect_schema.h"
#include "rowcast/base/error.h"
#include "rowcast/row/plan.h"
#include "rowcast/row/temporal.h"

namespace rowcast::debezium {

// How Debezium describes a column's type.
struct JdbcType {
  int code = 0;
  std::string name;
  std::optional<std::uint32_t> length;
  std::optional<std::uint32_t> scale;
};
JdbcType jdbc_type(const Column& column);

// One column as a field of a key or a value: its schema, and how its cells are written.
class FieldWriter {
 public:
  struct Setup {
    const DebeziumConfig& config;
    const DebeziumConfig::Converter& converter;
    bool from_snapshot;
    Buffer& scratch;
  };

  // Call use_in_value() or use_in_key() before writing with it.
  FieldWriter(const Plan& plan, std::size_t column, const Setup& setup);
  void use_in_value(const ColumnAction& action);
  // `hash` is set for a column that the projection hashes in keys.
  void use_in_key(std::optional<KeyHash> hash);

  [[nodiscard]] std::size_t column() const { return column_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const ConnectSchema& schema() const { return schema_; }

  // Whether a cell can be null although the schema requires a value, as a zero date is.
  [[nodiscard]] bool may_break_schema() const {
    return is_dated() && !schema_.optional && !converter_.null_becomes_default();
  }
  [[nodiscard]] bool breaks_schema(const Cell& cell) const;

  // Appends `"name":value,`. Throws DecodeError, and Undeliverable for a value that the schema cannot hold.
  void append_member(const Cell& cell, Buffer& out) const {
    char* const at = write_blocks(member_.text(), out.room(member_.size() + plain_.most_short_bytes() + 1));
    if (form_ == Form::kPlain && cell.state == Cell::State::kValue)
      return out.end_at(write_text(",", plain_.write(cell, at, 1, out)));
    out.end_at(at);
    append_other(cell, out);
    out.append(',');
  }

 private:
  enum class Form : std::uint8_t {
    // clang-format off
    kPlain,  // The value is written as in Maxwell's format.
    kBoolean, kWrapped, kUnscaled, kBigDecimal, kReal, kString, kBits, kBinary, kJson, kYear,
    kDate, kTime, kDateTime, kTimestamp, kPoint, kGeometry, kMasked, kKeyHash,
    // clang-format on
  };

  void choose_form();
  void choose_number();
  void choose_decimal(std::uint32_t precision, std::uint32_t scale);
  void choose_time();
  void choose_spatial();
  void set_form(Form form, ConnectSchema schema);
  void apply_mask(const Mask& mask);
  void propagate_source_type();
  void find_default();

  [[nodiscard]] bool is_dated() const {
    return form_ == Form::kDate || form_ == Form::kDateTime || form_ == Form::kTimestamp;
  }
  [[nodiscard]] Temporal date_in(const Cell& cell) const;
  // Whether the options ask for what Debezium makes of a value that its type cannot hold.
  [[nodiscard]] bool approximates() const;
  void check_unwritten_date(const Cell& cell) const;
  void check_unwritten_time() const;
  [[noreturn]] void fail_missing() const;

  void append_other(const Cell& cell, Buffer& out) const;
  // Returns false for a date that Debezium takes for zero.
  bool append_value(const ColumnPlan& plan, const Cell& cell, Buffer& out) const;
  bool append_time(const ColumnPlan& plan, const Cell& cell, Buffer& out) const;
  bool append_moment(Temporal value, Buffer& out) const;
  void append_spatial(const Cell& cell, Buffer& out) const;
  void append_masked(const ColumnPlan& plan, const Cell& cell, Buffer& out) const;
  double real_in(const ColumnPlan& plan, const Cell& cell) const;
  std::string_view text_of(const ColumnPlan& plan, const Cell& cell) const;
  [[noreturn]] void fail(std::string_view trouble) const;

  const Table* table_;
  std::size_t column_;
  const ColumnPlan* plan_;
  const DebeziumConfig* config_;
  DebeziumConfig::Converter converter_;
  bool from_snapshot_;
  Buffer* scratch_;
  std::string name_;
  Buffer member_;
  ValueWriter plain_;
  ConnectSchema schema_;
  Form form_ = Form::kPlain;
  std::int64_t nanoseconds_per_unit_ = 0;  // It is 0 for ISO text.
  const Mask* mask_ = nullptr;
  std::size_t most_masked_bytes_ = SIZE_MAX;  // A hash is cut to the length of its column.
  mutable Buffer masked_;
  std::optional<KeyHash> key_hash_;
  bool is_in_key_ = false;
  mutable bool warned_ = false;
};

}  // namespace rowcast::debezium
