#include "value_writer.h"

#include <algorithm>
#include <bit>

#include "rowcast/formats/json_syntax.h"
#include "rowcast/row/binary_json.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/temporal.h"

namespace rowcast {
namespace {

// MariaDB keeps JSON as the user typed it, and its check can be lax or off. Text that is not JSON stays a
// string.
void append_embedded(std::string_view text, Buffer& out) {
  std::string_view rest = text;
  if (take_json_value(rest).empty() || !rest.empty()) return append_json_string(text, kRowEscapes, out);
  const auto on_one_line = [](char c) { return c == '\n' || c == '\r' ? ' ' : c; };
  out.end_at(std::transform(text.begin(), text.end(), out.room(text.size()), on_one_line));
}

}  // namespace

ValueWriter::ValueWriter(const ColumnPlan& column, const OutputConfig& config, Buffer& scratch)
    : column_(&column),
      write_text_(short_text_writer(column)),
      style_(style_of(column)),
      zero_date_is_null_(config.null_zerodates && has_date(column) ? 1 : 0),
      spare_bits_(64 - 8 * std::min(column.width, 8U)),
      scratch_(&scratch) {
  if (style_ != Style::kEnum && style_ != Style::kSet) return;
  labels_ = std::make_unique<Labels>();
  add_label("");
  for (const std::string& text : column.column->labels) add_label(text);
}

ValueWriter::Style ValueWriter::style_of(const ColumnPlan& column) {
  switch (column.encoding) {
    case Encoding::kSigned:
      return Style::kSigned;
    case Encoding::kUnsigned:
      return Style::kUnsigned;
    case Encoding::kBit:
    case Encoding::kYear:
    case Encoding::kDecimal:
      return Style::kNumber;
    case Encoding::kFloat:
    case Encoding::kDouble:
      return Style::kReal;
    case Encoding::kEnum:
      return Style::kEnum;
    case Encoding::kSet:
      return Style::kSet;
    case Encoding::kText:
      return column.charset->is_utf8() ? Style::kUtf8 : Style::kOtherCharset;
    case Encoding::kBinaryJson:
      return Style::kBinaryJson;
    case Encoding::kTextJson:
      return Style::kTextJson;
    case Encoding::kVector:
      return Style::kVector;
    default:
      return short_text_writer(column) != nullptr ? Style::kShortString : Style::kPlainString;
  }
}

void ValueWriter::add_label(std::string_view text) {
  const std::string quoted = in_quotes(text);
  labels_->text.append(quoted);
  labels_->starts.push_back(labels_->text.size());
  most_short_bytes_ = std::max(most_short_bytes_, quoted.size());
}

void ValueWriter::append(const Cell& cell, Buffer& out) const {
  if (is_null(cell)) return out.append("null");
  out.end_at(write(cell, out.room(most_short_bytes_), 0, out));
}

void ValueWriter::append_other(const Cell& cell, Buffer& out) const {
  switch (style_) {
    case Style::kOtherCharset:
    case Style::kTextJson:
      return append_converted(cell, out);
    case Style::kSet:
      return append_set(cell, out);
    case Style::kVector:
      if (!is_whole_vector(cell)) break;
      out.append('[');
      for (std::size_t i = 0; i < cell.size / sizeof(float); ++i) {
        char* const start = out.room(kMaxShortText);
        char* const end = write_java_real(load<float>(cell.data + i * sizeof(float)), start);
        out.end_at(write_text(",", quote_if_word(start, end)));
      }
      return append_closer(']', out);
    default:
      break;
  }
  out.append('"');
  append_value_text(*column_, cell, out);
  out.append('"');
}

void ValueWriter::append_converted(const Cell& cell, Buffer& out) const {
  scratch_->clear();
  column_->charset->append_utf8(as_text(bytes_of(cell)), *scratch_);
  if (style_ == Style::kTextJson) {
    append_embedded(scratch_->text(), out);
  } else {
    append_json_string(scratch_->text(), kRowEscapes, out);
  }
  scratch_->reset(kKeptScratchBytes);
}

void ValueWriter::append_set(const Cell& cell, Buffer& out) const {
  out.append('[');
  for (std::uint64_t left = read_set_members(*column_, cell); left != 0; left &= left - 1) {
    out.end_at(
        write_text(",", write_blocks(label(std::countr_zero(left) + 1), out.room(most_short_bytes_ + 1))));
  }
  append_closer(']', out);
}

}  // namespace rowcast
