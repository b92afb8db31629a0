#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// Returns how many digits an exact number can have before its point.
std::uint32_t digits_before_point(const Column& number);

// Returns `wanted` with a type that holds the values of `old` too, or nothing if they have no text in common.
std::optional<Column> common_type(const Column& old, const Column& wanted, ColumnRole role);

}  // namespace rowcast::sql
