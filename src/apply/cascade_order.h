#pragma once
#include <map>
#include <string>

#include "rowcast/schema/table.h"

namespace rowcast {

// Partitions are read in no common order. This finds a cascade and a write to its child that have come
// through different ones, and whose times do not show that they came in the source's order.
class CascadeOrder {
 public:
  struct Arrival {
    std::string_view stream;
    std::int64_t microseconds = 0;  // This is the change's time at the source.
  };

  // Each returns whether the table's order is still sure.
  [[nodiscard]] bool note_write(const TableName& table, Arrival arrival) {
    Latest& latest = tables_[table];
    return note(arrival, latest.writes, latest.cascades);
  }
  [[nodiscard]] bool note_cascade(const TableName& table, Arrival arrival) {
    Latest& latest = tables_[table];
    return note(arrival, latest.cascades, latest.writes);
  }

 private:
  using TimesByStream = std::map<std::string, std::int64_t, std::less<>>;
  struct Latest {
    TimesByStream writes;
    TimesByStream cascades;
  };

  static bool note(Arrival arrival, TimesByStream& alike, const TimesByStream& others);

  std::map<TableName, Latest> tables_;
};

}  // namespace rowcast
