#include "rowcast/row/row_cursor.h"

#include <algorithm>
#include <bit>

#include "compressed_column.h"
#include "rowcast/base/byte_reader.h"
#include "rowcast/base/error.h"
#include "rowcast/row/binary_json.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/value_text.h"

namespace rowcast {
namespace {

constexpr std::size_t kWordBits = 64;

bool bit(const std::uint8_t* bitmap, std::size_t index) { return (bitmap[index / 8] >> index % 8 & 1) != 0; }

// The server may set the bits past the last column.
std::size_t count_columns(Bytes bitmap, std::size_t width) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    const unsigned used = i < width / 8 ? 0xFF : (1U << width % 8) - 1;
    count += static_cast<std::size_t>(std::popcount(bitmap[i] & used));
  }
  return count;
}

Cell cell_of(Bytes value) {
  return {value.data(), static_cast<std::uint32_t>(value.size()), Cell::State::kValue};
}

[[noreturn]] void fail_short(const Plan& plan) {
  throw DecodeError("a row of {} runs past the end of its event", plan.table->name.quoted());
}

// An image is a bitmap of which of its columns are NULL, then the values of the others.
class ImageValues {
 public:
  ImageValues(Bytes image, std::size_t columns, const Plan& plan)
      : at_(image.data()), left_(static_cast<std::ptrdiff_t>(image.size())), plan_(plan) {
    skip((columns + 7) / 8);
  }

  [[gnu::always_inline]] Cell take(const ColumnPlan& column) {
    std::size_t size = column.width;
    if (column.prefix_bytes != 0) {
      size = load<std::uint32_t>(at_) & kPrefixMasks[column.prefix_bytes];
      at_ += column.prefix_bytes;
      left_ -= column.prefix_bytes;
    }
    const std::uint8_t* const value = at_;
    skip(size);
    return cell_of({value, size});
  }

  // Up to 64 columns, each with its bit in `nulls`.
  [[gnu::always_inline]] void take(std::span<const ColumnPlan> columns, std::uint64_t nulls, Cell* cells) {
    for (const ColumnPlan& column : columns) {
      if ((nulls & 1) != 0) [[unlikely]] {
        *cells++ = {.state = Cell::State::kNull};
      } else {
        *cells++ = take(column);
      }
      nulls >>= 1;
    }
  }

  [[nodiscard]] Bytes rest() const { return {at_, static_cast<std::size_t>(left_)}; }

 private:
  static constexpr std::uint32_t kPrefixMasks[] = {0, 0xff, 0xffff, 0xff'ffff, 0xffff'ffff};

  [[gnu::always_inline]] void skip(std::size_t count) {
    left_ -= static_cast<std::ptrdiff_t>(count);
    if (left_ < 0) fail_short(plan_);
    at_ += count;
  }

  const std::uint8_t* at_;
  std::ptrdiff_t left_;
  const Plan& plan_;
};

// A current row ends at the largest transaction id or timestamp; MariaDB 11.5 raised the latter.
bool is_history(const Cell& row_end) {
  if (row_end.state != Cell::State::kValue) return false;
  const std::uint64_t end = read_big_endian(row_end.data, row_end.size);
  return end != 0x7fffffff'0f423f && end != 0xffffffff'0f423f && end != ~std::uint64_t{0};
}

// What a change to a system-versioned table does to its current rows, if anything.
std::optional<RowKind> visible_kind(RowKind logged, const Cell& end_before, const Cell& end_after) {
  const bool existed = logged != RowKind::kInsert && !is_history(end_before);
  const bool end_stays = logged == RowKind::kUpdate && end_after.state == Cell::State::kAbsent;
  const bool exists = end_stays ? existed : logged != RowKind::kDelete && !is_history(end_after);
  if (existed) return exists ? RowKind::kUpdate : RowKind::kDelete;
  return exists ? std::optional(RowKind::kInsert) : std::nullopt;
}

}  // namespace

Buffer& RowSlot::spare_buffer() {
  constexpr std::size_t kKeptBytes = 1 << 16;
  if (buffers_in_use_ == buffers_.size()) buffers_.emplace_back();
  Buffer& buffer = buffers_[buffers_in_use_++];
  buffer.reset(kKeptBytes);
  return buffer;
}

RowCursor::RowCursor(const Plan& plan, const RowsEvent& event)
    : plan_(&plan),
      kind_(event.kind),
      partial_json_(event.partial_json),
      before_{event.before_columns, count_columns(event.before_columns, event.column_count)},
      after_{event.after_columns, count_columns(event.after_columns, event.column_count)},
      rest_(event.rows),
      width_(plan.columns.size()),
      shown_width_(plan.table->columns.size()),
      only_splits_((kind_ == RowKind::kInsert || before_.count == width_) &&
                   (kind_ == RowKind::kDelete || after_.count == width_) && width_ <= kWordBits &&
                   !partial_json_ && !plan.has_compressed_columns && !plan.hides_rows) {
  if (event.column_count != plan.columns.size()) {
    throw DecodeError("a rows event of {} has {} columns, and its table map {}", plan.table->name.quoted(),
                      event.column_count, plan.columns.size());
  }
  if (before_.count + after_.count == 0) {
    // The minimal image of an insert that names no column has no bytes. Replicas take the event as one row.
    if (!rest_.empty())
      throw DecodeError("a rows event of {} has bytes but no columns", plan.table->name.quoted());
    empty_row_waits_ = kind_ == RowKind::kInsert;
  }
}

bool RowCursor::next(RowSlot& slot) {
  if (!only_splits_ || rest_.empty() || slot.cells_.size() < 2 * width_) return next_in_general(slot);
  split_next(slot.cells_.data(), slot.row);
  return true;
}

void RowCursor::split_next(Cell* cells, RowMap& row) {
  Cell* const before = cells;
  Cell* const after = kind_ == RowKind::kInsert ? cells : cells + width_;
  show(kind_, before, after, row);
  const auto split = [&](Cell* image) {
    ImageValues values(rest_, width_, *plan_);
    values.take({plan_->columns.data(), width_}, load<std::uint64_t>(rest_.data()), image);
    rest_ = values.rest();
  };
  if (kind_ != RowKind::kInsert) split(before);
  if (kind_ != RowKind::kDelete) split(after);
}

[[gnu::noinline]] bool RowCursor::next_in_general(RowSlot& slot) {
  while (!rest_.empty() || std::exchange(empty_row_waits_, false)) {
    if (slot.cells_.size() < 2 * width_) slot.cells_.resize(2 * width_);
    Cell* const before = slot.cells_.data();
    Cell* const after = before + width_;
    read_row(slot, before, after);

    const std::optional<RowKind> kind =
        plan_->hides_rows ? visible_kind(kind_, before[plan_->row_end], after[plan_->row_end]) : kind_;
    if (!kind) continue;
    show(*kind, before, after, slot.row);
    return true;
  }
  return false;
}

inline void RowCursor::show(RowKind kind, const Cell* before, const Cell* after, RowMap& row) const {
  row.plan = plan_;
  row.kind = kind;
  row.before = {before, kind == RowKind::kInsert ? 0 : shown_width_};
  row.after = {after, kind == RowKind::kDelete ? 0 : shown_width_};
}

[[gnu::always_inline]] inline void RowCursor::read_row(RowSlot& slot, Cell* before, Cell* after) {
  slot.buffers_in_use_ = 0;
  if (kind_ != RowKind::kInsert) read_image(before_, slot, before);
  if (kind_ == RowKind::kDelete) return;
  const Bytes partial = partial_json_ ? read_partial_columns() : Bytes();
  read_image(after_, slot, after);
  if (!partial.empty()) apply_partial_updates(partial, slot, before, after);
}

void RowCursor::split_whole_image(Cell* cells) {
  const std::span<const ColumnPlan> columns = plan_->columns;
  ImageValues values(rest_, width_, *plan_);
  for (std::size_t first = 0; first < width_; first += kWordBits) {
    values.take(columns.subspan(first, std::min(kWordBits, width_ - first)),
                load<std::uint64_t>(rest_.data() + first / 8), cells + first);
  }
  rest_ = values.rest();
}

void RowCursor::split_partial_image(const Image& image, Cell* cells) {
  ImageValues values(rest_, image.count, *plan_);
  for (std::size_t i = 0, held = 0; i < plan_->columns.size(); ++i) {
    if (!bit(image.bitmap.data(), i)) {
      cells[i] = {};
    } else {
      cells[i] =
          bit(rest_.data(), held++) ? Cell{.state = Cell::State::kNull} : values.take(plan_->columns[i]);
    }
  }
  rest_ = values.rest();
}

[[gnu::always_inline]] inline void RowCursor::read_image(const Image& image, RowSlot& slot, Cell* cells) {
  if (image.count == width_) {
    split_whole_image(cells);
  } else {
    split_partial_image(image, cells);
  }
  if (plan_->has_compressed_columns) expand_columns(slot, cells);
}

void RowCursor::expand_columns(RowSlot& slot, Cell* cells) const {
  for (std::size_t i = 0; i < plan_->columns.size(); ++i) {
    const ColumnPlan& column = plan_->columns[i];
    if (!column.compressed || cells[i].state != Cell::State::kValue) continue;
    cells[i] = cell_of(expand_column(bytes_of(cells[i]), column.width, slot.spare_buffer()));
  }
}

// One bit for each JSON column of the table, in the image or not: whether its value is a list of diffs.
Bytes RowCursor::read_partial_columns() {
  constexpr std::uint64_t kPartialJson = 1;
  ByteReader reader(rest_);
  const std::uint64_t options = reader.packed("a row's value options");
  if (options > kPartialJson) throw DecodeError("a row has the unknown value options {}", options);
  const Bytes partial =
      reader.take(options == 0 ? 0 : (plan_->binary_json_columns + 7) / 8, "a row's partial columns");
  rest_ = reader.rest();
  return partial;
}

void RowCursor::apply_partial_updates(Bytes partial, RowSlot& slot, const Cell* before, Cell* after) const {
  std::size_t json_index = 0;
  for (std::size_t i = 0; i < plan_->table->columns.size(); ++i) {
    if (plan_->columns[i].encoding != Encoding::kBinaryJson) continue;
    if (!bit(partial.data(), json_index++) || after[i].state != Cell::State::kValue) continue;
    if (after[i].size == 0) {
      after[i] = before[i];
      continue;
    }
    if (before[i].state != Cell::State::kValue) {
      throw Error(
          "an update of {} logs only the changes to the JSON column {}, without the document that they apply "
          "to. Set binlog_row_image=FULL or binlog_row_value_options='' on the server and reconnect its "
          "writers",
          plan_->table->name.quoted(), quote_identifier(plan_->table->columns[i].name));
    }
    Buffer& document = slot.spare_buffer();
    apply_json_diffs(bytes_of(before[i]), bytes_of(after[i]), document);
    after[i] = cell_of(document.bytes());
  }
}

}  // namespace rowcast
