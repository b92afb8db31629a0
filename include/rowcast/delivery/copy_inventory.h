#pragma once
#include "rowcast/schema/table.h"

namespace rowcast {

// What a producer that keeps a copy knows of its tables, after the changes that it has been sent. Only the
// pipeline's thread asks, and a call may fail as any other of the producer.
class CopyInventory {
 public:
  virtual ~CopyInventory() = default;

  // Whether the copy has been given all of the table. `table` has no columns if they are unknown.
  [[nodiscard]] virtual bool is_filled(const Table& table) = 0;
  // Whether the copy can tell the table's rows apart, so that a row may be sent twice.
  [[nodiscard]] virtual bool has_key_for(const Table& table) = 0;
};

}  // namespace rowcast
