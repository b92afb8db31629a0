#include "fill.h"

#include <algorithm>

#include "rowcast/base/error.h"
#include "rowcast/base/text.h"
#include "rowcast/row/temporal.h"

namespace rowcast::sql {
namespace {

// A definition may have blanks past the column's length, and a CHAR's rows never show trailing spaces.
PackedValue stored_default(Column column) {
  std::string& text = column.default_text;
  if (column.length && (column.type == ColumnType::kChar || column.type == ColumnType::kVarChar))
    text.resize(first_characters(text, *column.length).size());
  if (column.type == ColumnType::kChar) text.erase(text.find_last_not_of(' ') + 1);
  return PackedValue::of_default(column);
}

}  // namespace

Fill::Fill(const Column& column) {
  using enum ColumnType;
  const DefaultKind kind = column.default_kind;
  const bool is_known = kind <= DefaultKind::kLiteral && !column.generated && !column.auto_increment &&
                        column.period_role == PeriodRole::kNone;
  is_exact = is_known && !(is_real(column.type) && column.scale);
  if (!is_known || (kind != DefaultKind::kLiteral && column.nullable)) return;
  try {
    if (kind == DefaultKind::kLiteral) {
      value.emplace(stored_default(column));
      is_zoned = column.type == kTimestamp && read_date_time(value->plan(), value->cell().data) != Temporal{};
      is_exact = is_exact && !is_zoned;
    } else if (is_numeric(column.type) || column.type == kSet || column.type == kEnum) {
      value.emplace(column, column.type == kEnum ? "1" : "0");
    } else if (is_date_or_time(column.type)) {
      value.emplace(column, column.type == kDate   ? "0000-00-00"
                            : column.type == kTime ? "00:00:00"
                                                   : "0000-00-00 00:00:00");
    } else {
      is_exact = is_text_or_bytes(column.type);
      value.emplace(column, column.type == kJson ? "null" : "");
    }
  } catch (const DecodeError&) {
    is_exact = false;
    is_unreadable = kind == DefaultKind::kLiteral;
  }
}

}  // namespace rowcast::sql
