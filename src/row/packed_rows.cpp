#include "rowcast/row/packed_rows.h"

#include <array>

#include "rowcast/base/error.h"
#include "rowcast/row/numbers.h"
#include "rowcast/row/temporal.h"

namespace rowcast {
namespace {

ColumnPlan sized(Encoding encoding, std::size_t width) {
  return {.encoding = encoding, .width = static_cast<std::uint32_t>(width)};
}

ColumnPlan with_length(Encoding encoding, std::uint32_t most_bytes = UINT32_MAX) {
  return {.encoding = encoding, .prefix_bytes = sizeof(std::uint32_t), .width = most_bytes};
}

ColumnPlan with_fraction(Encoding encoding, const Column& column) {
  ColumnPlan plan = sized(encoding, temporal_bytes(encoding, column.scale.value_or(0)));
  plan.scale = column.scale.value_or(0);
  return plan;
}

ColumnPlan packed_decimal(const Column& column) {
  const auto precision = static_cast<std::uint8_t>(column.length.value_or(10));
  ColumnPlan plan = sized(Encoding::kDecimal, decimal_bytes(precision, column.scale.value_or(0)));
  plan.precision = precision;
  plan.scale = column.scale.value_or(0);
  return plan;
}

ColumnPlan packed_text(Encoding encoding, const Column& column) {
  ColumnPlan plan = with_length(encoding);
  const bool has_charset = column.charset != nullptr && !column.charset->is_binary();
  plan.charset = has_charset ? column.charset : &Charset::utf8mb4();
  return plan;
}

ColumnPlan packed_column(const Column& column, bool mariadb) {
  using enum ColumnType;
  const ColumnType type = column.type;
  if (is_integer(type)) {
    return sized(column.lacks_sign() ? Encoding::kUnsigned : Encoding::kSigned, traits_of(type).fixed_bytes);
  }
  if (is_text(type)) return packed_text(Encoding::kText, column);
  if (is_binary_string(type) && type != kBinary) return with_length(Encoding::kBytes);
  switch (type) {
    case kDecimal:
      return packed_decimal(column);
    case kFloat:
      return sized(Encoding::kFloat, sizeof(float));
    case kDouble:
      return sized(Encoding::kDouble, sizeof(double));
    case kBit:
      return sized(Encoding::kBit, (column.length.value_or(1) + 7) / 8);
    case kYear:
      return sized(Encoding::kYear, 1);
    case kDate:
      return sized(Encoding::kDate, temporal_bytes(Encoding::kDate, 0));
    case kTime:
      return with_fraction(Encoding::kTime, column);
    case kDateTime:
    case kTimestamp:
      return with_fraction(Encoding::kDateTime, column);
    case kBinary:
      return with_length(Encoding::kPaddedBytes, column.length.value_or(1));
    case kEnum:
      return sized(Encoding::kEnum, 2);
    case kSet:
      return sized(Encoding::kSet, 8);
    case kJson: {
      ColumnPlan plan = packed_text(Encoding::kTextJson, column);
      plan.drops_blanks = !mariadb;
      return plan;
    }
    case kVector:
      return with_length(Encoding::kVector);
    case kUuid:
      return sized(Encoding::kUuid, 16);
    case kInet4:
      return sized(Encoding::kInet4, 4);
    case kInet6:
      return sized(Encoding::kInet6, 16);
    default:
      return with_length(Encoding::kGeometry);
  }
}

}  // namespace

std::shared_ptr<const Plan> plan_for_packing(std::shared_ptr<const Table> table, bool mariadb) {
  auto plan = std::make_shared<Plan>();
  for (const Column& column : table->columns) {
    plan->columns.emplace_back(packed_column(column, mariadb)).column = &column;
  }
  plan->is_packed = true;
  plan->table = std::move(table);
  return plan;
}

void PackedRows::add(const Plan& plan, const char* const* values, const unsigned long* sizes) {
  const std::size_t start = rows_.size();
  const std::size_t bitmap_bytes = (plan.columns.size() + 7) / 8;
  rows_.end_at(std::fill_n(rows_.room(bitmap_bytes), bitmap_bytes, 0));
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const ColumnPlan& column = plan.columns[i];
    if (values[i] == nullptr) {
      reinterpret_cast<std::uint8_t*>(rows_.data())[start + i / 8] |= static_cast<std::uint8_t>(1U << i % 8);
      continue;
    }
    rows_.end_at(rows_.room(column.prefix_bytes) + column.prefix_bytes);
    const std::size_t value_start = rows_.size();
    try {
      pack_value(column, {values[i], sizes[i]}, rows_);
    } catch (const DecodeError& failure) {
      rows_.truncate(start);
      throw DecodeError("column {}: {}", quote_identifier(column.column->name), failure.what());
    }
    if (column.prefix_bytes == 0) continue;
    const auto size = static_cast<std::uint32_t>(rows_.size() - value_start);
    std::memcpy(rows_.data() + value_start - sizeof size, &size, sizeof size);
  }
  last_start_ = start;
  ++count_;
}

void PackedRows::append(const PackedRows& later) {
  if (later.count_ == 0) return;
  last_start_ = rows_.size() + later.last_start_;
  count_ += later.count_;
  rows_.append(later.rows_.text());
}

RowsEvent PackedRows::event_from(std::size_t start, const Plan& plan) const {
  static constexpr auto kEveryColumn = [] {
    std::array<std::uint8_t, kMaxColumns / 8> bitmap{};
    bitmap.fill(0xFF);
    return bitmap;
  }();
  return {.column_count = plan.columns.size(),
          .after_columns = Bytes(kEveryColumn).first((plan.columns.size() + 7) / 8),
          .rows = rows_.bytes().subspan(start)};
}

}  // namespace rowcast
