#pragma once
#include "rowcast/base/buffer.h"
#include "rowcast/formats/debezium_config.h"
#include "rowcast/row/temporal.h"
// Debezium's forms of numbers, times and bytes, as JSON values.

namespace rowcast::debezium {

// `digits` is a decimal number at its column's scale.
void append_unscaled(std::string_view digits, Buffer& out);
// Appends it as Java's BigDecimal prints it.
void append_big_decimal(std::string_view digits, Buffer& out);

void append_binary(Bytes bytes, DebeziumConfig::Binaries mode, Buffer& out);

// The result is empty for a date that is partly zero or does not exist.
std::optional<std::int64_t> epoch_days(const Temporal& date);
std::int64_t clock_microseconds(const Temporal& time);

struct IsoForm {
  bool has_date = true;
  bool has_time = true;
  std::size_t digits = 6;    // It writes this many digits of a second's fraction.
  bool keeps_zeros = false;  // The fraction keeps the zeros at its end.
};
// Appends ISO 8601 text that ends in Z.
void append_iso(const Temporal& value, IsoForm form, Buffer& out);

// Adds the blanks that the server prints after commas and colons.
void append_spaced_json(std::string_view compact, Buffer& out);

}  // namespace rowcast::debezium
