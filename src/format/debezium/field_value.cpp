// How a cell is written.
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "field.h"
#include "rowcast/base/log.h"
#include "rowcast/base/utf16.h"
#include "rowcast/binlog/position.h"
#include "rowcast/row/byte_text.h"
#include "scalars.h"

namespace rowcast::debezium {
namespace {

// The bytes that Java's ObjectOutputStream makes of a string.
std::string java_serialization(std::string_view text) {
  std::string body;
  for (const char16_t unit : to_utf16(text)) {
    const unsigned more = unit > 0x7FF ? 2 : unit > 0x7F || unit == 0 ? 1 : 0;
    body += static_cast<char>((more == 0 ? 0 : more == 1 ? 0xC0 : 0xE0) | unit >> 6 * more);
    for (unsigned left = more; left-- > 0;) body += static_cast<char>(0x80 | (unit >> 6 * left & 0x3F));
  }
  const bool is_long = body.size() > 0xFFFF;
  std::string head(is_long ? "\xAC\xED\0\5|" : "\xAC\xED\0\5t", 5);
  for (int byte = is_long ? 8 : 2; byte-- > 0;) head += static_cast<char>(body.size() >> 8 * byte);
  return head + body;
}

double real_value(const ColumnPlan& plan, const Cell& cell, std::string_view text, bool as_printed) {
  if (plan.encoding == Encoding::kDouble) return load<double>(cell.data);
  if (plan.encoding == Encoding::kDecimal) return std::strtod(std::string(text).c_str(), nullptr);
  const double value = load<float>(cell.data);
  if (!as_printed) return value;
  const std::optional<std::uint8_t> scale = plan.column->scale;
  return std::stod(scale ? fmt::format("{:.{}f}", value, *scale) : fmt::format("{:.6g}", value));
}

void append_integer(std::int64_t number, Buffer& out) {
  out.end_at(write_signed(number, out.room(kMaxShortText)));
}

}  // namespace

std::string_view Field::text_of(const ColumnPlan& plan, const Cell& cell) const {
  scratch_->reset(kKeptScratchBytes);
  append_plain_value(plan, cell, *scratch_);
  return scratch_->text();
}

void Field::fail(std::string_view trouble) const {
  throw Undeliverable("Column {} of {} {}", quote_identifier(plan_->column->name), table_->name.quoted(),
                      trouble);
}

void Field::append_other(const Cell& cell, Buffer& out) const {
  if (cell.state == Cell::State::kAbsent) {
    fail(
        "is missing from a row image, and Debezium's layout cannot tell that from NULL. Set "
        "binlog_row_image=FULL on the server "
        "and reconnect its writers; `rowcast seek --skip` passes over this transaction.");
  }
  if (cell.state == Cell::State::kValue || form_ == Form::kMask) {
    if (append_value(*plan_, cell, out)) return;
    if (form_ == Form::kTime) {
      if (config_->conversion_fails || (!schema_.optional && schema_.default_value.empty())) {
        fail(
            "has a time outside one day, which this debezium.time.precision.mode cannot hold. Choose another "
            "mode.");
      }
      if (!std::exchange(warned_, true)) {
        log::warn(
            "Times outside one day in {} of {} are written as NULL is, which may be as the column's default. "
            "Another debezium.time.precision.mode keeps them.",
            name_, table_->name.quoted());
      }
    }
  }
  if (!schema_.default_value.empty() && (converter_.null_becomes_default || !schema_.optional))
    return out.append(schema_.default_value);
  const bool is_dated = form_ == Form::kDate || form_ == Form::kDateTime || form_ == Form::kTimestamp;
  if (schema_.optional || !is_dated) return out.append("null");
  if (form_ == Form::kTimestamp) return out.append("\"1970-01-01T00:00:00Z\"");
  append_moment({1970, 1, 1}, out);
}

bool Field::append_value(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  switch (form_) {
    case Form::kPlain:
      ValueWriter(plan, OutputConfig(), *scratch_).append(cell, out);
      break;
    case Form::kBoolean:
      out.append(*cell.data != 0 ? "true" : "false");
      break;
    case Form::kWrapped:
      append_integer(load<std::int64_t>(cell.data), out);
      break;
    case Form::kUnscaled:
      append_unscaled(text_of(plan, cell), out);
      break;
    case Form::kBigDecimal:
      append_big_decimal(text_of(plan, cell), out);
      break;
    case Form::kReal: {
      const double value = real_value(plan, cell, text_of(plan, cell), from_snapshot_);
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
      append_integer(*cell.data == 0 && from_snapshot_ ? 2000 : 1900 + *cell.data, out);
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
      append_hidden(plan, cell, out);
  }
  return true;
}

bool Field::append_time(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  const Temporal value = read_time(plan, cell.data);
  const bool is_within_day = !value.negative && value.hour < 24;
  // Connect's type also holds the very end of the day.
  if (config_->times == DebeziumConfig::Times::kConnect && !is_within_day && value != Temporal{.hour = 24})
    return false;
  if (nanoseconds_per_unit_ == 0) {
    if (!is_within_day) return false;
    append_iso(value, false, true, 6, false, out);
  } else {
    append_integer(clock_microseconds(value) * 1000 / nanoseconds_per_unit_, out);
  }
  return true;
}

bool Field::append_moment(Temporal value, Buffer& out) const {
  if (config_->time_adjuster && value.year > 0 && value.year <= 100)
    value.year += value.year < 70 ? 2000 : 1900;
  const std::optional<std::int64_t> days = epoch_days(value);
  if (!days) return false;
  if (form_ == Form::kTimestamp) {
    append_iso(value, true, true, plan_->scale, !from_snapshot_, out);
  } else if (nanoseconds_per_unit_ == 0) {
    append_iso(value, true, form_ != Form::kDate, 6, false, out);
  } else if (form_ == Form::kDate) {
    append_integer(*days, out);
  } else {
    // Nanoseconds wrap around outside the years 1678 to 2262, as they do in Java.
    const auto per_day = static_cast<std::uint64_t>(86'400'000'000'000 / nanoseconds_per_unit_);
    append_integer(static_cast<std::int64_t>(
                       static_cast<std::uint64_t>(*days) * per_day +
                       static_cast<std::uint64_t>(clock_microseconds(value) * 1000 / nanoseconds_per_unit_)),
                   out);
  }
  return true;
}

void Field::append_spatial(const Cell& cell, Buffer& out) const {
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
  out.append(",\"srid\":" + (srid == 0 ? "null" : std::to_string(srid)));
  out.append(form_ == Form::kPoint ? "}" : ",\"extensions\":null}");
}

void Field::append_hidden(const ColumnPlan& plan, const Cell& cell, Buffer& out) const {
  if (form_ == Form::kMask) return out.append('"' + std::string(characters_, '*') + '"');
  const std::string_view text = text_of(plan, cell);
  if (form_ == Form::kTruncated) {
    if (!is_binary_encoding(plan.encoding))
      return append_json_string(first_utf16_units(text, characters_), kRowEscapes, out);
    return append_binary(as_bytes(text.substr(0, characters_)), config_->binaries, out);
  }
  const std::string salted = hash_->salt + (hash_->serializes ? java_serialization(text) : std::string(text));
  std::array<std::uint8_t, EVP_MAX_MD_SIZE> digest{};
  std::size_t size = 0;
  if (EVP_Q_digest(nullptr, hash_->algorithm.c_str(), nullptr, salted.data(), salted.size(), digest.data(),
                   &size) != 1) {
    fail("cannot be hashed: OpenSSL refuses the algorithm. Choose another.");
  }
  out.append('"');
  const std::size_t start = out.size();
  append_hex(Bytes(digest).first(size), out);
  out.truncate(start + std::min(characters_, 2 * size));
  out.append('"');
}

}  // namespace rowcast::debezium
