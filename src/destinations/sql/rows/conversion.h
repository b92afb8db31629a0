#pragma once
#include "rowcast/destinations/sql/target_types.h"

// Values for a column of the target whose type is of another family than the source's.
namespace rowcast::sql {

// Whether any values of the source's column can be converted for the target's.
[[nodiscard]] bool is_convertible(const Column& source, const Column& target);

// This quick test passes over the usual pairs of types.
[[nodiscard]] inline bool may_need_conversion(ColumnType source, ColumnType target) {
  if (source == target) return is_address(target);
  if (is_text(target)) return target == ColumnType::kChar && is_binary_string(source);
  return !(is_integer(source) && is_integer(target)) && !(is_real(source) && target == ColumnType::kDouble);
}
// Returns the value in the form that the target's column keeps, or as it is if it has no such form. The value
// borrows from `scratch`, and so does the result.
[[nodiscard]] Value converted_value(Value value, const Column& source, const Column& target, Buffer& scratch);

// Whether the target's cast from one column's type to the other's gives what converting the source's values
// would.
[[nodiscard]] bool casts_exactly(const Dialect& dialect, const Column& before, const Column& after,
                                 ColumnRole role);

// Whether the column keeps a converted value, with no digit, character or byte lost.
[[nodiscard]] bool is_within_type(const Value& value, const Column& target, const TargetTypes& types);

// Whether the text starts with a day that the calendar has, as YYYY-MM-DD.
[[nodiscard]] bool starts_with_real_date(std::string_view text);
// Counts the digits after the point, without trailing zeros.
[[nodiscard]] std::size_t fraction_digits(std::string_view text);

// Whether the target's column keeps the source's UUIDs or addresses as text.
[[nodiscard]] bool keeps_addresses(const Column& source, const Column& target);
[[nodiscard]] std::string ip_address_text(std::string_view bytes);

}  // namespace rowcast::sql
