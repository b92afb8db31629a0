#pragma once
#include "rowcast/schema/table.h"

namespace rowcast {

// What a producer that keeps a copy knows of its tables, after the changes that it has been sent. Only the
// pipeline's thread asks, and a call may fail as any other of the producer.
class CopyInventory {
 public:
  virtual ~CopyInventory() = default;

  enum class Filling {
    kLacking,
    kUnknown,  // The copy had the table before it kept such records.
    kComplete,
  };

  // Whether the copy has been given all of the table. `table` has no columns if they are unknown.
  [[nodiscard]] virtual Filling filling_of(const Table& table) = 0;
  // Takes a table of unknown filling for complete, and returns true, if it has as many rows as the source.
  [[nodiscard]] virtual bool confirm_filling(const TableName& table, std::uint64_t source_rows) = 0;
  // Whether the copy can tell the table's rows apart, so that a row may be sent twice.
  [[nodiscard]] virtual bool has_key_for(const Table& table) = 0;
};

}  // namespace rowcast
