#pragma once
#include <memory>
#include <string_view>

#include "rowcast/base/buffer.h"
#include "rowcast/binlog/rows_event.h"
#include "rowcast/row/plan.h"
#include "rowcast/row/row_map.h"
// Turns values as a server prints them into the cells that the binlog would have, so that rows from a SELECT
// or from a message go through the same decoders as the stream's.

namespace rowcast {

// The plan of such rows. A TIMESTAMP is kept as its date and time in UTC, and JSON as text.
// The table has the charset of each text column and the digits of each DECIMAL.
std::shared_ptr<const Plan> plan_for_packing(std::shared_ptr<const Table> table, bool mariadb);

// Appends the bytes of one cell. BIT, ENUM and SET come as numbers, and strings and spatial values as the
// bytes that the server stores. Throws DecodeError for text that is no value of the column.
void pack_value(const ColumnPlan& column, std::string_view text, Buffer& out);

// One value with a plan of its own. Text comes in UTF-8, whatever the column's charset.
class PackedValue {
 public:
  // Both throw DecodeError.
  PackedValue(Column column, std::string_view text);
  static PackedValue of_default(const Column& column);

  [[nodiscard]] const ColumnPlan& plan() const { return plan_->columns[0]; }
  [[nodiscard]] Cell cell() const {
    return {bytes_.bytes().data(), static_cast<std::uint32_t>(bytes_.size()), Cell::State::kValue};
  }

 private:
  std::shared_ptr<const Plan> plan_;
  Buffer bytes_;
};

// Whole rows, laid out as in an event of inserts.
class PackedRows {
 public:
  // `values` has a null pointer for each NULL. Throws DecodeError that names the column.
  void add(const Plan& plan, const char* const* values, const unsigned long* sizes);
  void append(const PackedRows& later);

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t bytes() const { return rows_.size(); }
  // The result is for a RowCursor. Both borrow the rows.
  [[nodiscard]] RowsEvent event(const Plan& plan) const { return event_from(0, plan); }
  [[nodiscard]] RowsEvent last_row(const Plan& plan) const { return event_from(last_start_, plan); }

 private:
  [[nodiscard]] RowsEvent event_from(std::size_t start, const Plan& plan) const;

  Buffer rows_;
  std::size_t count_ = 0;
  std::size_t last_start_ = 0;
};

}  // namespace rowcast
