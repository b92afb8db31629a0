#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rowcast/row/plan.h"
#include "rowcast/row/row_map.h"

namespace rowcast {

// What a reader finds in a message of any format.
struct ParsedChange {
  enum class Kind {
    kRow,
    kTombstone,
    kStatement,
    kTruncate,
    kSnapshotStart,
    kSnapshotEnd,
    kMarker,
    kPartitions
  };
  // In its source transaction, for formats that say.
  enum class Place { kUnmarked, kInside, kLast };

  Kind kind = Kind::kMarker;
  TableName table;
  RowMap row;  // For a row, and with only the key for a tombstone.
  std::shared_ptr<const Plan> plan;
  bool has_guessed_types = false;
  std::string text;              // The SQL of a statement, what a marker is, or the names of partitions.
  std::string partition_change;  // Such as partition-drop.
  std::int64_t time = 0;         // Of a row, in seconds, or 0.
  // Of a row: a hash of its values and of its place in the source's stream, which only a repeat shares.
  // Empty if the message does not say where it stood.
  std::function<std::uint64_t()> identity;
  Place place = Place::kUnmarked;
  std::optional<std::uint64_t> xid;
  std::optional<std::uint64_t> index;  // In its transaction, counted from 0.
};

}  // namespace rowcast
