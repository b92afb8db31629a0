#include "fill.h"

#include "rowcast/base/error.h"

namespace rowcast::sql {

Fill::Fill(const Column& column) {
  using enum ColumnType;
  const DefaultKind kind = column.default_kind;
  is_zoned =
      column.type == kTimestamp && kind == DefaultKind::kLiteral && !column.default_text.starts_with('0');
  const bool is_known = kind <= DefaultKind::kLiteral && !column.generated && !column.auto_increment &&
                        column.period_role == PeriodRole::kNone;
  is_exact = is_known && !is_zoned && !(column.type >= kFloat && column.type <= kDouble && column.scale);
  if (!is_known || (kind != DefaultKind::kLiteral && column.nullable)) return;
  try {
    if (kind == DefaultKind::kLiteral) {
      value.emplace(PackedValue::of_default(column));
    } else if (column.type <= kBit || column.type == kYear || column.type == kSet || column.type == kEnum) {
      value.emplace(column, column.type == kEnum ? "1" : "0");
    } else if (column.type <= kTimestamp) {
      value.emplace(column, column.type == kDate   ? "0000-00-00"
                            : column.type == kTime ? "00:00:00"
                                                   : "0000-00-00 00:00:00");
    } else {
      is_exact = column.type <= kLongBlob;
      value.emplace(column, column.type == kJson ? "null" : "");
    }
  } catch (const DecodeError&) {
    is_exact = false;
    is_unreadable = kind == DefaultKind::kLiteral;
  }
}

}  // namespace rowcast::sql
