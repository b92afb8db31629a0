#pragma once
#include "rowcast/destinations/sql/dialect.h"

namespace rowcast::sql {

// Returns the kind of value that the copy keeps for such a column.
Value::Kind stored_kind(const Column& source, const Column& target);
// Returns one text for all the ways in which targets print a value.
std::string canonical_text(Value::Kind kind, std::string_view text);
// Whether the two have one canonical text, which it seldom needs to make.
bool is_same_value(Value::Kind kind, std::string_view source, std::string_view stored);
// Does the same where the source's column is not known.
std::string comparable_text(const Column& target, std::string_view text);
// Returns the 16 or 4 bytes of a UUID or an IP address, or nothing if the text is neither.
std::string address_bytes(std::string_view text);

}  // namespace rowcast::sql
