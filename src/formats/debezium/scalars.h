#pragma once
#include "rowcast/base/buffer.h"
#include "rowcast/formats/debezium_config.h"
#include "rowcast/row/temporal.h"
// Debezium's forms of numbers, times and bytes, as JSON values.

namespace rowcast::debezium {

// `digits` is a decimal number at its column's scale.
void append_unscaled(std::string_view digits, Buffer& out);
// As Java's BigDecimal prints it.
void append_big_decimal(std::string_view digits, Buffer& out);

void append_binary(Bytes bytes, DebeziumConfig::Binaries mode, Buffer& out);

// Empty for a date that is partly zero or does not exist.
std::optional<std::int64_t> epoch_days(const Temporal& date);
std::int64_t clock_microseconds(const Temporal& time);

// In ISO 8601 with a Z, and `digits` of fraction; without `keeps_zeros`, less those that end it.
void append_iso(const Temporal& value, bool has_date, bool has_time, std::size_t digits, bool keeps_zeros,
                Buffer& out);

// The blanks that the server prints after commas and colons.
void append_spaced_json(std::string_view compact, Buffer& out);

}  // namespace rowcast::debezium
