#pragma once
#include <cstdint>

#include "rowcast/base/buffer.h"
#include "rowcast/row/byte_block.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

// Appends a value as Maxwell's format has it, without quotes or escapes: binary is base64 and a SET is
// "[a, b]". Filters and partitioning work on this text. `cell` holds a value.
void append_value_text(const ColumnPlan& column, const Cell& cell, Buffer& out);

// Appends a value as a client gets it: UTF-8, labels with commas between them, or else the bytes.
void append_plain_value(const ColumnPlan& column, const Cell& cell, Buffer& out);
// Whether that is bytes.
constexpr bool is_binary_encoding(Encoding encoding) {
  return encoding == Encoding::kBytes || encoding == Encoding::kPaddedBytes ||
         encoding == Encoding::kGeometry || encoding == Encoding::kVector;
}

// Reads an integer, a BIT or a YEAR. One with 64 bits and no sign may come out negative.
std::int64_t read_integer(const ColumnPlan& column, const Cell& cell);
// A FLOAT is the double with the same shortest digits.
double read_real(const ColumnPlan& column, const Cell& cell);

bool has_date(const ColumnPlan& column);
// Whether the column has a date, and the value is all zeros.
bool is_zero_date(const ColumnPlan& column, const Cell& cell);

// Writes that text for a type whose values are all short and need no escapes, and returns its end.
// `out` has room for kMaxShortText bytes and Buffer::kSlack more. Throws DecodeError.
using ShortTextWriter = char* (*)(const ColumnPlan& column, const Cell& cell, char* out);
constexpr std::size_t kMaxShortText = 72;

// Returns a writer for that column alone, or null if its type has no short text.
ShortTextWriter short_text_writer(const ColumnPlan& plan);

[[noreturn]] void fail_label(const ColumnPlan& column, std::uint64_t number);

// Counted from 1, with 0 for the empty value. Both throw UnknownLabel for a label that the column lacks.
inline std::size_t read_enum_index(const ColumnPlan& column, const Cell& cell) {
  const std::uint64_t index = cell.size == 1 ? *cell.data : read_unsigned(cell.data, cell.size);
  if (index > column.column->labels.size()) fail_label(column, index);
  return index;
}
std::uint64_t read_set_members(const ColumnPlan& column, const Cell& cell);

// An ALTER from a string type can leave a VECTOR with bytes that are no whole number of entries.
bool is_whole_vector(const Cell& cell);

inline Bytes bytes_of(const Cell& cell) { return {cell.data, cell.size}; }

// Both have `size` bytes, and Buffer::kSlack readable ones after those.
[[gnu::always_inline]] inline bool has_same_bytes(const void* a, const void* b, std::size_t size) {
  constexpr std::size_t kMostWithoutCall = 128;
  const auto same_from = [&](std::size_t at) {
    return at + count_leading(load<ByteBlock>(static_cast<const char*>(a) + at) ==
                              load<ByteBlock>(static_cast<const char*>(b) + at));
  };
  if (size <= sizeof(ByteBlock)) return size == 0 || same_from(0) >= size;
  if (size > kMostWithoutCall) return std::memcmp(a, b, size) == 0;
  std::size_t done = 0;
  for (; done + sizeof(ByteBlock) < size; done += sizeof(ByteBlock)) {
    if (same_from(done) < done + sizeof(ByteBlock)) return false;
  }
  return same_from(done) >= size;
}

[[gnu::always_inline]] inline bool has_same_bytes(const Cell& a, const Cell& b) {
  return a.size == b.size && a.state == b.state && has_same_bytes(a.data, b.data, a.size);
}

}  // namespace rowcast
