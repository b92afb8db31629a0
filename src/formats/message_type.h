#pragma once
#include <array>
#include <string_view>

#include "rowcast/row/row_map.h"
#include "rowcast/schema/statement.h"

namespace rowcast {

// The values of `type` in Maxwell's format.
constexpr std::array<std::string_view, 4> kTypeNames = {"insert", "update", "delete", "bootstrap-insert"};
constexpr std::size_t kSnapshotTypeIndex = 3;

inline std::string_view partition_change_type(const PartitionChange& change) {
  constexpr std::string_view kNames[] = {"partition-drop",       "partition-truncate", "partition-exchange",
                                         "partition-reorganize", "tablespace-discard", "tablespace-import",
                                         "shard-drop",           "shard-truncate"};
  return kNames[static_cast<std::size_t>(change.kind)];
}

inline std::string_view ddl_type(DdlChange::Kind kind) {
  constexpr std::string_view kNames[] = {"database-create", "database-alter", "database-drop",
                                         "table-create",    "table-alter",    "table-drop"};
  return kNames[static_cast<std::size_t>(kind)];
}

inline std::size_t type_index(const RowMap& row) {
  return row.snapshot == SnapshotMark::kNone ? static_cast<std::size_t>(row.kind) : kSnapshotTypeIndex;
}

}  // namespace rowcast
