// Writes a cell in the form that its schema calls for.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "field_writer.h"
#include "rowcast/base/log.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/byte_text.h"
#include "scalars.h"

namespace rowcast::debezium {
namespace {

double parsed_real(std::string_view text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// A SELECT rounds a FLOAT to its column's scale, or to six digits, and Debezium's snapshots read that text.
double as_selected(float value, std::optional<std::uint8_t> scale) {
  fmt::memory_buffer text;
  if (scale) {
    fmt::format_to(fmt::appender(text), "{:.{}f}", double{value}, *scale);
  } else {
    fmt::format_to(fmt::appender(text), "{:.6g}", double{value});
  }
  return parsed_real({text.data(), text.size()});
}

Temporal adjusted(Temporal date, const DebeziumConfig& config) {
  if (config.time_adjuster && date.year > 0 && date.year <= 100) date.year += date.year < 70 ? 2000 : 1900;
  return date;
}

void append_integer(std::int64_t number, Buffer& out) {
  out.end_at(write_signed(number, out.room(kMaxShortText)));
}

}  // namespace

std::string_view FieldWriter::text_of(const ColumnPlan& plan, const Cell& cell) const {
  scratch_->reset(kKeptScratchBytes);
  append_plain_value(plan, cell, *scratch_);
  return scratch_->text();
}

double FieldWriter::real_in(const ColumnPlan& plan, const Cell& cell) const {
  if (plan.encoding == Encoding::kDouble) return load<double>(cell.data);
  if (plan.encoding == Encoding::kDecimal) return parsed_real(text_of(plan, cell));
  const auto value = load<float>(cell.data);
  return from_snapshot_ ? as_selected(value, plan.column->scale) : value;
}

void FieldWriter::fail(std::string_view trouble) const {
  throw Undeliverable("Column {} of {} {}", quote_identifier(plan_->column->name), table_->name.quoted(),
                      trouble);
}

void FieldWriter::fail_missing() const {
  if (plan_->column->generated) {
    fail(
        fmt::format("is generated and missing from a row image, and Debezium's format cannot tell that from "
                    "NULL. Some releases of MariaDB leave such columns out even with binlog_row_image=FULL. "
                    "Add {}.{} to exclude_columns.",
                    table_->name.quoted(), quote_identifier(plan_->column->name)));
  }
  fail(
      "is missing from a row image, and Debezium's format cannot tell that from NULL. Set "
      "binlog_row_image=FULL on the server and reconnect its writers.");
}

bool FieldWriter::approximates() const {
  using enum DebeziumConfig::Failures;
  return config_->failures == kStop ? converter_.null_becomes_default() : config_->failures != kFail;
}

Temporal FieldWriter::date_in(const Cell& cell) const {
  return form_ == Form::kDate ? read_date(cell.data) : read_date_time(*plan_, cell.data);
}

bool FieldWriter::breaks_schema(const Cell& cell) const {
  return cell.state == Cell::State::kValue && !epoch_days(adjusted(date_in(cell), *config_));
}

// As in Debezium, a date with a zero year, month or day counts as zero. In a key, that would make two rows
// one.
void FieldWriter::check_unwritten_date(const Cell& cell) const {
  const Temporal date = date_in(cell);
  const bool is_partly_zero = date.year == 0 || date.month == 0 || date.day == 0;
  if (date == Temporal{} || (is_partly_zero && !is_in_key_) || approximates() ||
      converter_.null_becomes_default())
    return;
  fail(
      "has a date that does not exist, which Debezium's format cannot hold. With "
      "debezium.event.converting.failure.handling.mode=warn it becomes null; the other formats keep it.");
}

void FieldWriter::check_unwritten_time() const {
  const bool has_stand_in =
      schema_.optional || (converter_.null_becomes_default() && !schema_.default_value.empty());
  if (!approximates() || !has_stand_in)
    fail(
        "has a time outside one day, which this debezium.time.precision.mode cannot hold. Choose another "
        "mode.");
  if (std::exchange(warned_, true)) return;
  log::warn_once(fmt::format(
      "Times outside one day in {} of {} are written as NULL is, as the debezium.* options ask. Another "
      "debezium.time.precision.mode keeps them.",
      name_, table_->name.quoted()));
}

void FieldWriter::append_other(const Cell& cell, Buffer& out) const {
  if (cell.state == Cell::State::kAbsent) fail_missing();
  if (cell.state == Cell::State::kValue ||
      (form_ == Form::kMasked && mask_->kind == Mask::Kind::kAsterisks)) {
    if (append_value(*plan_, cell, out)) return;
    form_ == Form::kTime ? check_unwritten_time() : check_unwritten_date(cell);
  }
  if (!converter_.null_becomes_default()) return out.append("null");
  if (!schema_.default_value.empty()) return out.append(schema_.default_value);
  if (schema_.optional || !is_dated()) return out.append("null");
  if (form_ == Form::kTimestamp) return out.append("\"1970-01-01T00:00:00Z\"");
  append_moment({1970, 1, 1}, out);
}

bool FieldWriter::append_value(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  switch (form_) {
    case Form::kPlain:
      ValueWriter(plan, OutputConfig(), *scratch_).append(cell, out);
      break;
    case Form::kBoolean:
      if (*cell.data > 1 && !approximates()) {
        fail(
            "is a BOOLEAN with a value other than 0 and 1, which Debezium's format cannot hold. With "
            "debezium.event.converting.failure.handling.mode=warn it becomes true; the other formats keep "
            "it.");
      }
      out.append(*cell.data != 0 ? "true" : "false");
      break;
    case Form::kKeyHash:
      if (key_hash_) key_hash_->append(cell, out);
      break;
    case Form::kWrapped:
      if (load<std::int64_t>(cell.data) < 0 && config_->big_unsigned == DebeziumConfig::Unsigned::kChecked) {
        fail(
            "has a value that does not fit Debezium's int64. Set "
            "debezium.bigint.unsigned.handling.mode=precise, which makes such columns decimals; with long, "
            "the value turns negative.");
      }
      append_integer(load<std::int64_t>(cell.data), out);
      break;
    case Form::kUnscaled:
      append_unscaled(text_of(plan, cell), out);
      break;
    case Form::kBigDecimal:
      append_big_decimal(text_of(plan, cell), out);
      break;
    case Form::kReal: {
      const double value = real_in(plan, cell);
      char* const at = out.room(kMaxShortText);
      out.end_at(schema_.type == "float" ? write_java_real(static_cast<float>(value), at)
                                         : write_java_real(value, at));
      break;
    }
    case Form::kBits: {
      const std::uint64_t bits = read_big_endian(cell.data, cell.size);
      append_binary({reinterpret_cast<const std::uint8_t*>(&bits), cell.size},
                    DebeziumConfig::Binaries::kBytes, out);
      break;
    }
    case Form::kBinary:
      append_binary(as_bytes(text_of(plan, cell)), config_->binaries, out);
      break;
    case Form::kJson:
      if (plan.drops_blanks) {
        scratch_->reset(kKeptScratchBytes);
        append_spaced_json(as_text(bytes_of(cell)), *scratch_);
        append_json_string(scratch_->text(), kRowEscapes, out);
        break;
      }
      [[fallthrough]];
    case Form::kString:
      append_json_string(text_of(plan, cell), kRowEscapes, out);
      break;
    case Form::kYear:
      if (*cell.data != 0) {
        append_integer(1900 + *cell.data, out);
      } else {
        append_integer(!config_->time_adjuster ? 0 : from_snapshot_ ? 2000 : 1900, out);
      }
      break;
    case Form::kDate:
      return append_moment(read_date(cell.data), out);
    case Form::kTime:
      return append_time(plan, cell, out);
    case Form::kDateTime:
    case Form::kTimestamp:
      return append_moment(read_date_time(plan, cell.data), out);
    case Form::kPoint:
    case Form::kGeometry:
      append_spatial(cell, out);
      break;
    default:
      append_masked(plan, cell, out);
  }
  return true;
}

bool FieldWriter::append_time(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  const Temporal value = read_time(plan, cell.data);
  const bool is_within_day = !value.negative && value.hour < 24;
  // Connect's type also holds the very end of the day.
  if (config_->times == DebeziumConfig::Times::kConnect && !is_within_day && value != Temporal{.hour = 24})
    return false;
  if (nanoseconds_per_unit_ == 0) {
    if (!is_within_day) return false;
    append_iso(value, {.has_date = false}, out);
  } else {
    append_integer(clock_microseconds(value) * 1000 / nanoseconds_per_unit_, out);
  }
  return true;
}

bool FieldWriter::append_moment(Temporal value, Buffer& out) const {
  value = adjusted(value, *config_);
  const std::optional<std::int64_t> days = epoch_days(value);
  if (!days) return false;
  if (form_ == Form::kTimestamp) {
    append_iso(value, {.digits = plan_->scale, .keeps_zeros = !from_snapshot_}, out);
  } else if (nanoseconds_per_unit_ == 0) {
    append_iso(value, {.has_time = form_ != Form::kDate}, out);
  } else if (form_ == Form::kDate) {
    append_integer(*days, out);
  } else {
    __extension__ using Wide = __int128;
    const Wide count = Wide{*days} * (86'400'000'000'000 / nanoseconds_per_unit_) +
                       clock_microseconds(value) * 1000 / nanoseconds_per_unit_;
    const auto wrapped = static_cast<std::int64_t>(count);  // It wraps around, as Java's long does.
    if (wrapped != count && !approximates())
      fail(
          "has a time outside the years 1678 to 2261, which nanoseconds cannot hold. Choose another "
          "debezium.time.precision.mode.");
    append_integer(wrapped, out);
  }
  return true;
}

void FieldWriter::append_spatial(const Cell& cell, Buffer& out) const {
  constexpr std::size_t kSridBytes = 4;
  constexpr std::size_t kPointAt = kSridBytes + 5;
  if (cell.size < (form_ == Form::kPoint ? kPointAt + 2 * sizeof(double) : kSridBytes))
    return out.append("null");
  out.append('{');
  if (form_ == Form::kPoint) {
    char* at = write_java_real(load<double>(cell.data + kPointAt),
                               write_text("\"x\":", out.room(2 * kMaxShortText)));
    at = write_java_real(load<double>(cell.data + kPointAt + sizeof(double)), write_text(",\"y\":", at));
    out.end_at(write_text(",", at));
  }
  out.append("\"wkb\":");
  append_binary(bytes_of(cell).subspan(kSridBytes), DebeziumConfig::Binaries::kBytes, out);
  const auto srid = load<std::int32_t>(cell.data);
  out.append(",\"srid\":");
  srid == 0 ? out.append("null") : append_integer(srid, out);
  out.append(form_ == Form::kPoint ? "}" : ",\"extensions\":null}");
}

void FieldWriter::append_masked(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  const std::string_view text = mask_->kind == Mask::Kind::kAsterisks ? "" : text_of(plan, cell);
  if (mask_->kind == Mask::Kind::kTruncate && is_binary_encoding(plan.encoding))
    return append_binary(as_bytes(text.substr(0, mask_->characters)), config_->binaries, out);
  masked_.reset(kKeptScratchBytes);
  mask_->append(text, masked_);
  append_json_string(masked_.text().substr(0, most_masked_bytes_), kRowEscapes, out);
}

}  // namespace rowcast::debezium
