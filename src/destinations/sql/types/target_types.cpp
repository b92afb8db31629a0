#include "rowcast/destinations/sql/target_types.h"

namespace rowcast::sql {

IntegerRange IntegerRange::of(const Column& integer) {
  constexpr std::uint64_t kLastYear = 2155;
  if (integer.type == ColumnType::kYear) return {0, kLastYear};
  if (integer.type == ColumnType::kBit) return {0, UINT64_MAX >> (64 - integer.length.value_or(1))};
  const std::uint64_t all = UINT64_MAX >> (64 - 8 * traits_of(integer.type).fixed_bytes);
  if (integer.lacks_sign()) return {0, all};
  return {-static_cast<std::int64_t>(all / 2) - 1, all / 2};
}

std::string TargetTypes::chosen_type(const Column& source, ColumnRole role) const {
  if (source.target_type.empty()) return native_type(source, role);
  return source.target_type == kPlainType ? plain_type(source, role) : source.target_type;
}

}  // namespace rowcast::sql
