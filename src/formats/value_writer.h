#pragma once
#include <cstdint>
#include <memory>
#include <vector>

#include "json_output.h"
#include "rowcast/formats/output_config.h"
#include "rowcast/row/value_text.h"

namespace rowcast {

// Writes one column's cells as JSON values in Maxwell's format. Its methods throw DecodeError.
class ValueWriter {
 public:
  // `scratch` may be shared with other writers.
  ValueWriter(const ColumnPlan& column, const OutputConfig& config, Buffer& scratch);

  // An absent cell counts as null too.
  [[nodiscard]] bool is_null(const Cell& cell) const {
    return cell.state != Cell::State::kValue || (zero_date_is_null_ != 0 && is_zero_date(*column_, cell));
  }
  // This is the quick part of is_null(): a cell can be null only if it holds.
  [[nodiscard]] bool may_be_null(const Cell& cell) const {
    static_assert(static_cast<int>(Cell::State::kValue) == 0);
    return (static_cast<std::uint32_t>(cell.state) | zero_date_is_null_) != 0;
  }

  // It takes a cell in any state.
  void append(const Cell& cell, Buffer& out) const;

  [[nodiscard]] std::size_t most_short_bytes() const { return most_short_bytes_; }

  // Writes a cell that is not null at `at`, the end of `out`, and returns the new end. A short value takes at
  // most most_short_bytes() of the room there. A long one makes its own, and `room_after` bytes more.
  [[gnu::always_inline]] char* write(const Cell& cell, char* at, std::size_t room_after, Buffer& out) const {
    switch (style_) {
      case Style::kSigned:
        return write_signed(read_integer<std::int64_t>(cell), at);
      case Style::kUnsigned:
        return write_unsigned(read_integer<std::uint64_t>(cell), at);
      case Style::kNumber:
        return write_text_(*column_, cell, at);
      case Style::kReal:
        return quote_if_word(at, write_text_(*column_, cell, at));
      case Style::kShortString:
        return write_text("\"", write_text_(*column_, cell, write_text("\"", at)));
      case Style::kEnum:
        return write_blocks(label(read_enum_index(*column_, cell)), at);
      case Style::kUtf8:
        return write_json_string(as_text(bytes_of(cell)), kRowEscapes, at, room_after, out);
      case Style::kBinaryJson:
        out.end_at(at);
        append_json_text(bytes_of(cell), column_->dialect, out);
        return out.room(room_after);
      case Style::kOtherCharset:
      case Style::kPlainString:
      case Style::kTextJson:
      case Style::kSet:
      case Style::kVector:
        out.end_at(at);
        append_other(cell, out);
        return out.room(room_after);
    }
    __builtin_unreachable();
  }

 private:
  enum class Style : std::uint8_t {
    // clang-format off
    kSigned, kUnsigned, kNumber, kReal, kShortString, kEnum,
    kUtf8, kBinaryJson, kOtherCharset, kPlainString, kTextJson, kSet, kVector,
    // clang-format on
  };

  struct Labels {
    Buffer text;  // It holds the labels in quotes, starting with the empty one.
    std::vector<std::size_t> starts{0};
  };

  static Style style_of(const ColumnPlan& column);

  // Works like read_signed() and read_unsigned(), with the shift worked out once for the column.
  template <typename Integer>
  [[nodiscard]] Integer read_integer(const Cell& cell) const {
    return static_cast<Integer>(load<std::uint64_t>(cell.data) << spare_bits_) >> spare_bits_;
  }

  // JSON has no number for NaN or Infinity.
  static char* quote_if_word(char* start, char* end) {
    if (end[-1] <= '9') return end;
    std::memmove(start + 1, start, static_cast<std::size_t>(end - start));
    *start = '"';
    return write_text("\"", end + 1);
  }

  [[nodiscard]] std::string_view label(std::size_t index) const {
    const char* const text = labels_->text.data();
    return {text + labels_->starts[index], text + labels_->starts[index + 1]};
  }

  void add_label(std::string_view text);
  void append_other(const Cell& cell, Buffer& out) const;
  void append_converted(const Cell& cell, Buffer& out) const;
  void append_set(const Cell& cell, Buffer& out) const;

  const ColumnPlan* column_;
  ShortTextWriter write_text_;
  Style style_;
  std::uint32_t zero_date_is_null_;  // It is as wide as a cell's state, to be tested together with it.
  std::uint32_t spare_bits_;         // An integer leaves this many bits of a word unused.
  std::size_t most_short_bytes_ = kMaxShortText + 2;
  Buffer* scratch_;
  std::unique_ptr<Labels> labels_;  // Only an ENUM or a SET has them.
};

}  // namespace rowcast
