#pragma once
#include <optional>

#include "rowcast/row/packed_rows.h"

namespace rowcast::sql {

// What the source gives a column that an INSERT leaves out, or the rows that are there when it is added.
struct Fill {
  explicit Fill(const Column& column);

  bool is_exact = true;
  bool is_unreadable = false;  // There is a constant, written in a way that only the server understands.
  bool is_zoned = false;       // It is a TIMESTAMP in the time zone of a session that is long gone.
  std::optional<PackedValue> value;  // It is empty for NULL.
};

}  // namespace rowcast::sql
