#include "common_type.h"

#include <algorithm>

#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {
namespace {

std::optional<Column> common_number(const Column& old, const Column& wanted) {
  constexpr std::uint32_t kMostDigits = 65;
  constexpr std::uint32_t kBigIntDigits = 19;
  const std::uint32_t whole = std::max(digits_before_point(old), digits_before_point(wanted));
  if (is_integer(old.type) && is_integer(wanted.type) && whole <= kBigIntDigits)
    return Column{.type = ColumnType::kBigInt};
  const std::uint8_t scale = std::max(old.scale.value_or(0), wanted.scale.value_or(0));
  if (whole + scale > kMostDigits) return std::nullopt;
  return Column{.type = ColumnType::kDecimal, .length = whole + scale, .scale = scale};
}

// A key needs a length, and that of a number's or a time's text is below this one.
Column common_string(const Column& old, const Column& wanted, ColumnRole role) {
  using enum ColumnType;
  constexpr std::uint32_t kLeastKeyLength = 70;
  const bool is_bytes = is_binary_string(old.type);
  Column column{.type = is_bytes ? kLongBlob : kLongText,
                .charset = is_bytes ? old.charset : &Charset::utf8mb4()};
  if (role == ColumnRole::kValue) return column;
  column.type = is_bytes ? kVarBinary : kVarChar;
  column.length = kLeastKeyLength;
  for (const Column* const each : {&old, &wanted}) {
    column.length = std::max(*column.length, each->length.value_or(0));
    std::uint32_t labels = 0;
    for (const std::string& label : each->labels) labels += static_cast<std::uint32_t>(label.size()) + 1;
    column.length = std::max(*column.length, std::min(labels, 255U));
  }
  return column;
}

}  // namespace

std::uint32_t digits_before_point(const Column& number) {
  constexpr std::uint32_t kUnbounded = 1000;
  if (is_integer(number.type))
    return static_cast<std::uint32_t>(std::to_string(IntegerRange::of(number).most).size());
  return number.length.value_or(kUnbounded) - number.scale.value_or(0);
}

std::optional<Column> common_type(const Column& old, const Column& wanted, ColumnRole role) {
  using enum ColumnType;
  const auto both = [&](auto test) { return test(old.type) && test(wanted.type); };
  std::optional<Column> common;
  if (both(is_exact_number)) {
    common = common_number(old, wanted);
  } else if (both(is_real)) {
    common = {.type = kDouble};
  } else if (both(is_date_or_time) && (old.type == kTime) == (wanted.type == kTime)) {
    common = {.type = old.type == wanted.type ? old.type : kDateTime,
              .scale = std::max(old.scale.value_or(0), wanted.scale.value_or(0))};
  }
  const auto has_text = [](ColumnType type) { return !is_binary_type(type) && type != kBit; };
  if (!common && (both(has_text) || both(is_binary_string))) common = common_string(old, wanted, role);
  if (common) common->name = wanted.name;
  return common;
}

}  // namespace rowcast::sql
