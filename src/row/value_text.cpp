#include "rowcast/row/value_text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "rowcast/base/error.h"
#include "rowcast/base/uuid.h"
#include "rowcast/row/addresses.h"
#include "rowcast/row/binary_json.h"
#include "rowcast/row/byte_text.h"
#include "rowcast/row/digits.h"
#include "rowcast/row/geometry.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/temporal.h"
#include "rowcast/row/unknown_label.h"

namespace rowcast {
namespace {

// Restores the zeros that the server left off the end of the value.
template <std::size_t kSize>
std::array<std::uint8_t, kSize> padded(const Cell& cell) {
  if (cell.size > kSize) throw DecodeError("a value has {} bytes, and its type at most {}", cell.size, kSize);
  std::array<std::uint8_t, kSize> bytes{};
  std::copy_n(cell.data, cell.size, bytes.begin());
  return bytes;
}

void append_padded_base64(const ColumnPlan& column, const Cell& cell, Buffer& out) {
  if (cell.size > column.width) throw DecodeError("a BINARY({}) has {} bytes", column.width, cell.size);
  append_base64(Bytes(padded<255>(cell)).first(column.width), out);
}

void append_members(const ColumnPlan& column, const Cell& cell, std::string_view joint, Buffer& out) {
  for (std::uint64_t left = read_set_members(column, cell); left != 0;) {
    out.append(column.column->labels[std::countr_zero(left)]);
    left &= left - 1;
    if (left != 0) out.append(joint);
  }
}

void append_vector(const Cell& cell, Buffer& out) {
  if (!is_whole_vector(cell)) return append_base64(bytes_of(cell), out);
  out.append('[');
  for (std::size_t i = 0; i < cell.size / sizeof(float); ++i) {
    if (i > 0) out.append(", ");
    out.end_at(write_java_real(load<float>(cell.data + i * sizeof(float)), out.room(kMaxShortText)));
  }
  out.append(']');
}

// Flattened, so that the parts stay in registers between being read and written.
[[gnu::flatten]] char* write_date_cell(const ColumnPlan& /*column*/, const Cell& cell, char* out) {
  return write_date(read_date(cell.data), out);
}

[[gnu::flatten]] char* write_time_cell(const ColumnPlan& column, const Cell& cell, char* out) {
  return write_time(read_time(column, cell.data), column.scale, out);
}

[[gnu::flatten]] char* write_date_time_cell(const ColumnPlan& column, const Cell& cell, char* out) {
  return write_date_time(read_date_time(column, cell.data), column.scale, out);
}

template <Encoding kEncoding, std::uint8_t kScale>
[[gnu::flatten]] char* write_known_date_time_cell(const ColumnPlan& /*column*/, const Cell& cell, char* out) {
  return write_date_time_cell({.encoding = kEncoding, .scale = kScale}, cell, out);
}

template <std::size_t kScale>
[[gnu::flatten]] char* write_known_decimal_cell(const ColumnPlan& column, const Cell& cell, char* out) {
  return write_decimal(cell.data, column.precision, kScale, out);
}

// The usual scales get code of their own.
template <Encoding kEncoding>
ShortTextWriter date_time_writer(std::uint8_t scale) {
  if (scale == 0) return write_known_date_time_cell<kEncoding, 0>;
  if (scale == 3) return write_known_date_time_cell<kEncoding, 3>;
  if (scale == 6) return write_known_date_time_cell<kEncoding, 6>;
  return write_date_time_cell;
}

}  // namespace

ShortTextWriter short_text_writer(const ColumnPlan& plan) {
  using Of = const ColumnPlan&;
  switch (plan.encoding) {
    case Encoding::kSigned:
      return [](Of, const Cell& cell, char* out) {
        return write_signed(read_signed(cell.data, cell.size), out);
      };
    case Encoding::kUnsigned:
      return [](Of, const Cell& cell, char* out) {
        return write_unsigned(read_unsigned(cell.data, cell.size), out);
      };
    case Encoding::kBit:
      return [](Of, const Cell& cell, char* out) {
        return write_unsigned(read_big_endian(cell.data, cell.size), out);
      };
    case Encoding::kYear:
      return [](Of, const Cell& cell, char* out) { return write_unsigned(read_year(cell.data), out); };
    case Encoding::kDecimal:
      if (plan.scale == 2) return write_known_decimal_cell<2>;  // Money, by far the commonest.
      return [](Of column, const Cell& cell, char* out) {
        return write_decimal(cell.data, column.precision, column.scale, out);
      };
    case Encoding::kFloat:
      return [](Of, const Cell& cell, char* out) { return write_java_real(load<float>(cell.data), out); };
    case Encoding::kDouble:
      return [](Of, const Cell& cell, char* out) { return write_java_real(load<double>(cell.data), out); };
    case Encoding::kDate:
      return write_date_cell;
    case Encoding::kTime:
    case Encoding::kOldTime:
    case Encoding::kMariadbTime:
      return write_time_cell;
    case Encoding::kDateTime:
      return date_time_writer<Encoding::kDateTime>(plan.scale);
    case Encoding::kTimestamp:
      return date_time_writer<Encoding::kTimestamp>(plan.scale);
    case Encoding::kOldDateTime:
    case Encoding::kMariadbDateTime:
    case Encoding::kOldTimestamp:
    case Encoding::kMariadbTimestamp:
      return write_date_time_cell;
    case Encoding::kUuid:
      return [](Of, const Cell& cell, char* out) { return write_uuid(padded<16>(cell), out); };
    case Encoding::kInet4:
      return [](Of, const Cell& cell, char* out) { return write_inet4(padded<4>(cell), out); };
    case Encoding::kInet6:
      return [](Of, const Cell& cell, char* out) { return write_inet6(padded<16>(cell), out); };
    default:
      return nullptr;
  }
}

void fail_label(const ColumnPlan& column, std::uint64_t number) {
  throw UnknownLabel(
      "Column {} has a value with label number {}, but only {} labels are known. An ALTER TABLE that the "
      "binlog does not hold has probably added more.",
      quote_identifier(column.column->name), number, column.column->labels.size());
}

std::uint64_t read_set_members(const ColumnPlan& column, const Cell& cell) {
  // MySQL 5.7 sets this bit when it drops two invalid members from a value, and never shows it.
  constexpr std::uint64_t kStrayBit = std::uint64_t{1} << 63U;
  std::uint64_t members = read_unsigned(cell.data, cell.size);
  if (column.column->labels.size() < 64) members &= ~kStrayBit;
  const auto highest = static_cast<std::size_t>(std::bit_width(members));
  if (highest > column.column->labels.size()) fail_label(column, highest);
  return members;
}

bool is_whole_vector(const Cell& cell) { return cell.size % sizeof(float) == 0; }

void append_value_text(const ColumnPlan& column, const Cell& cell, Buffer& out) {
  switch (column.encoding) {
    case Encoding::kText:
    case Encoding::kTextJson:
      // What DDL calls "utf8" is utf8mb4 under some of MariaDB's old_modes.
      return (column.charset->is_utf8() ? Charset::utf8mb4() : *column.charset)
          .append_utf8(as_text(bytes_of(cell)), out);
    case Encoding::kBytes:
      return append_base64(bytes_of(cell), out);
    case Encoding::kPaddedBytes:
      return append_padded_base64(column, cell, out);
    case Encoding::kEnum:
      if (const std::size_t index = read_enum_index(column, cell); index > 0)
        out.append(column.column->labels[index - 1]);
      return;
    case Encoding::kSet:
      out.append('[');
      append_members(column, cell, ", ", out);
      return out.append(']');
    case Encoding::kBinaryJson:
      return append_json_text(bytes_of(cell), column.dialect, out);
    case Encoding::kGeometry:
      return append_wkt(bytes_of(cell), out);
    case Encoding::kVector:
      return append_vector(cell, out);
    default:
      return out.end_at(short_text_writer(column)(column, cell, out.room(kMaxShortText)));
  }
}

void append_plain_value(const ColumnPlan& column, const Cell& cell, Buffer& out) {
  if (column.encoding == Encoding::kSet) return append_members(column, cell, ",", out);
  if (!is_binary_encoding(column.encoding)) return append_value_text(column, cell, out);
  out.append(bytes_of(cell));
  if (column.encoding != Encoding::kPaddedBytes || cell.size >= column.width) return;
  out.end_at(std::fill_n(out.room(column.width - cell.size), column.width - cell.size, 0));
}

bool has_date(const ColumnPlan& column) {
  const ColumnType type = column.column->type;
  return type == ColumnType::kDate || type == ColumnType::kDateTime || type == ColumnType::kTimestamp;
}

bool is_zero_date(const ColumnPlan& column, const Cell& cell) {
  if (column.encoding == Encoding::kDate) return read_date(cell.data) == Temporal{};
  return has_date(column) && read_date_time(column, cell.data) == Temporal{};
}

std::int64_t read_integer(const ColumnPlan& column, const Cell& cell) {
  if (column.encoding == Encoding::kSigned) return read_signed(cell.data, cell.size);
  if (column.encoding == Encoding::kYear) return read_year(cell.data);
  return static_cast<std::int64_t>(
      (column.encoding == Encoding::kBit ? read_big_endian : read_unsigned)(cell.data, cell.size));
}

double read_real(const ColumnPlan& column, const Cell& cell) {
  if (column.encoding == Encoding::kDouble) return load<double>(cell.data);
  char digits[kMaxShortText];
  double value = 0;
  std::from_chars(
      digits,
      std::to_chars(digits, std::end(digits), load<float>(cell.data), std::chars_format::scientific).ptr,
      value);
  return value;
}

}  // namespace rowcast
